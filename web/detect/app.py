import pixlift

model = await pixlift.pipeline("model")


async def detect(file: object, canvas: object) -> pixlift.Detections:
    """Draw the photo with its objects, and list them, the likeliest first."""
    photo = await pixlift.read_image(file)
    found = await model(photo, threshold=0.7)
    tags = [f"{one['label']} {one['score']:.0%}" for one in found.to_list()]
    pixlift.draw(photo, canvas)
    pixlift.annotate(canvas, boxes=found.boxes, labels=tags, classes=found.classes)
    return found
