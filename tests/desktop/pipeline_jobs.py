"""What another process can import, and so can be sent."""

import asyncio


def label_of(model, image):
    return asyncio.run(model(image)).labels[0]
