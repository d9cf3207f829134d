import pixlift


async def invert(camera: object, canvas: object) -> None:
    async for frame in pixlift.frames(camera):
        pixlift.draw(255 - pixlift.from_pixels(frame), canvas)
