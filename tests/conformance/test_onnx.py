import asyncio

import numpy as np
import pytest

import pixlift
from tests.harness.js_tools import evaluate, heap_is_full, heap_size, replaced
from tests.harness.samples import assert_same, fixture, noise

pytestmark = [pytest.mark.browser, pytest.mark.backends("wasm")]

NAMES, GRAPHS = fixture("onnx_graphs")
MODELS = {name: GRAPHS[str(i)].tobytes() for i, name in enumerate(NAMES)}
GOOD = {"pixel_values": noise((2, 3, 4, 5), "float32"), "gain": np.full((2, 3), 2, "f4")}


async def runtime():
    return await evaluate("import(new URL('/onnx/ort.wasm.bundle.min.mjs', location.href))")


async def load(name):
    return await pixlift.onnx.Session.load(MODELS[name], runtime=await runtime())


async def test_a_prepared_batch_goes_through_a_model():
    session, batch = await load("pool"), pixlift.Preprocessor((6, 7))(noise((20, 20, 3))).batch
    outputs = await session.run({"pixel_values": batch, "gain": np.float32([[1, 2, 4]])})
    assert list(outputs) == ["peaks", "scaled"]
    assert_same(outputs["scaled"], batch.max(axis=(2, 3)) * np.float32([1, 2, 4]))
    await session.close()


@pytest.mark.parametrize("rows", [0, 3])
async def test_every_dtype_in_any_layout(rows):
    session = await load("identities")
    dtypes = [
        "uint8",
        "int8",
        "uint16",
        "int16",
        "uint32",
        "int32",
        "uint64",
        "int64",
        "float16",
        "float32",
        "float64",
    ]
    inputs = {dtype: noise((2, rows), dtype).T for dtype in dtypes} | {
        "bool": noise((rows, 2)) > 127
    }
    outputs = await session.run(inputs | {"int32": inputs["int32"].astype(">i4")})
    for dtype, array in inputs.items():
        assert_same(outputs[f"{dtype} out"], array)
    await session.close()


async def test_runs_may_overlap_and_closing_waits_for_them():
    session = await load("pool")
    runs = [session.run(GOOD | {"gain": GOOD["gain"] * n}) for n in (1, 2, 4)]
    *outputs, _, _ = await asyncio.gather(*runs, session.close(), session.close())
    for output, gain in zip(outputs, (2, 4, 8), strict=True):
        assert_same(output["scaled"], GOOD["pixel_values"].max(axis=(2, 3)) * gain)
    with pytest.raises(ValueError, match="closed"):
        await session.run(GOOD)


async def test_an_error_says_what_the_model_wants():
    session = await load("pool")
    wants = r"The model wants 'pixel_values': float32 \(batch, 3, height, width\), 'gain'"
    for inputs, error, problem in (
        ({"images": GOOD["pixel_values"]}, ValueError, "names"),
        (GOOD | {"gain": np.ones((2, 3))}, TypeError, "dtype float64"),
        (GOOD | {"gain": [1, 2, 3]}, TypeError, "not an ndarray"),
        (GOOD | {"pixel_values": np.ones((2, 4, 5, 3), "f4")}, ValueError, r"shape \(2, 4, 5, 3\)"),
        (GOOD | {"gain": np.ones((5, 3), "f4")}, ValueError, "failed"),
        (GOOD["gain"], TypeError, "dict"),
    ):
        with pytest.raises(error, match=f"(?s){problem}.*{wants}"):
            await session.run(inputs)
    assert (await session.run(GOOD))["peaks"].shape == (2, 3)
    await session.close()


async def test_loading_fails_clearly():
    start, ort = pixlift.onnx.Session.load, await runtime()
    with pytest.raises(RuntimeError, match="--onnx"):
        await start(MODELS["pool"])
    with pytest.raises(OSError, match="404"):
        await start("missing.onnx", runtime=ort)
    with pytest.raises(OSError, match="cannot load model"):
        await start(b"not a model", runtime=ort)
    with pytest.raises(RuntimeError, match="abacus"):
        await start(MODELS["pool"], runtime=ort, providers=["abacus"])
    evaluate("(ort) => { globalThis.loadedOrt = ort; }", ort)
    with replaced("globalThis", "ort", "loadedOrt"):
        await (await start(MODELS["pool"])).close()


async def test_a_file_that_is_no_model_is_named_for_what_it_is():
    ort, pool = await runtime(), MODELS["pool"]
    for content, words in (
        (b"\n<!DOCTYPE html>\n<title>Sign in</title>", "an HTML page"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 9\n", "LFS pointer"),
        (b"", "empty"),
        *((pool[:n], f"cut short, with {n} bytes") for n in (1, 2, len(pool) // 2, len(pool) - 1)),
    ):
        with pytest.raises(OSError, match=f"cannot load model as an ONNX model: it is .*{words}"):
            await pixlift.onnx.Session.load(content, runtime=ort)


@pytest.mark.full
@pytest.mark.environments("chromium-page", "firefox-worker", "chromium-high-heap")
async def test_thousands_of_runs_leave_the_heap_flat():
    session, inputs = await load("pool"), GOOD | {"pixel_values": np.ones((2, 3, 64, 64), "f4")}
    await session.run(inputs)
    before = heap_size()
    for _ in range(5000):
        await session.run(inputs)
    assert heap_size() == before
    await session.close()


@pytest.mark.full
@pytest.mark.environments("chromium-high-heap")
async def test_a_full_heap_is_a_memory_error():
    session = await load("pool")
    large = {"pixel_values": np.ones((500_000, 3, 1, 1), "f4"), "gain": np.ones((500_000, 3), "f4")}
    with heap_is_full(), pytest.raises(MemoryError):
        await session.run(large)
    assert ((await session.run(large))["scaled"] == 1).all()
    await session.close()
