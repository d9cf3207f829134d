import pixlift


def crop(photo: pixlift.Frame, canvas: object) -> None:
    crops = pixlift.crop_and_resize(photo, [[0.03, 0.27, 0.7, 0.72]], crop_size=(224, 224))
    pixlift.draw(crops[0], canvas, max_value=255)
