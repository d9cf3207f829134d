import pixlift

model = await pixlift.pipeline("model")


async def classify(file: object) -> list[tuple[str, float]]:
    """The five likeliest labels, with their probabilities."""
    found = await model(file)
    return list(zip(found.labels, found.scores, strict=True))
