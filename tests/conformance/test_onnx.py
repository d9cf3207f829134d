import asyncio
import sys
from contextlib import nullcontext

import numpy as np
import pytest

import pixlift
from tests.harness.js_tools import evaluate, heap_is_full, heap_size, replaced
from tests.harness.samples import assert_same, noise, stored_cases

IN_PYODIDE = sys.platform == "emscripten"
pytestmark = pytest.mark.one_backend

MODELS = {
    name: content.tobytes()
    for group in ("onnx_graphs", "sessions", "model_versions")
    for name, content in stored_cases(group)
}
GOOD = {"pixel_values": noise((2, 3, 4, 5), "float32"), "gain": np.full((2, 3), 2, "f4")}


async def runtime():
    if not IN_PYODIDE:
        return None
    return await evaluate("import(new URL('/onnx/ort.wasm.bundle.min.mjs', location.href))")


async def load(name, **options):
    return await pixlift.onnx.Session.load(MODELS[name], runtime=await runtime(), **options)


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


async def test_a_run_may_be_cancelled_beside_another_session():
    first, second = await load("pool", worker=not IN_PYODIDE), await load("pool")
    for turns in range(6):
        runs = [asyncio.ensure_future(one.run(GOOD)) for one in (first, first, second)]
        for _ in range(turns):
            await asyncio.sleep(0)
        runs[0].cancel()
        for outputs in await asyncio.gather(*runs[1:]):
            assert_same(outputs["scaled"], GOOD["pixel_values"].max(axis=(2, 3)) * 2)
    await asyncio.gather(first.close(), second.close())


async def test_what_pytorch_exports_by_default():
    steps, data = [], MODELS["net.onnx.data"]
    session = await load(
        "net.onnx",
        external_data={"net.onnx.data": data},
        on_progress=lambda *step: steps.append(step),
    )
    (found,) = (await session.run({"x": noise((1, 3, 6, 7), "float32") / 255})).values()
    np.testing.assert_allclose(found.ravel(), np.frombuffer(MODELS["net result"], "f4"), atol=1e-6)
    total = len(MODELS["net.onnx"]) + len(data)
    assert steps == [(len(MODELS["net.onnx"]), total), (total, total)]
    await session.close()


async def test_weights_in_several_files_and_what_is_said_without_them():
    a, b = np.arange(64, dtype="f4"), np.full(64, 0.5, "f4")
    files = {"weights/a #1.bin": a.tobytes(), "./b.bin": b.tobytes()}
    session = await load("two files.onnx", external_data=files)
    assert_same((await session.run({"x": a}))["y"], a * a + b)
    await session.close()
    with pytest.raises(ValueError, match=r"keeps weights in 'b\.bin'.*external_data"):
        await load("two files.onnx", external_data={"weights/a #1.bin": a.tobytes()})
    for content, words in ((bytes(255), "255 bytes of at least 256"), (b"<html>", "HTML page")):
        with pytest.raises(OSError, match=words):
            await load("two files.onnx", external_data=files | {"./b.bin": content})


async def test_weights_wherever_a_model_can_hold_a_tensor():
    floats = np.arange(1024, dtype="f4")
    files = {"all.bin": floats.tobytes() + np.arange(65, dtype="i8").tobytes()}
    session = await load("everywhere.onnx", external_data=files)
    outputs = await session.run({"x": np.full(64, 2, "f4")})
    assert_same(np.stack([*outputs.values()]), 2 * floats.reshape(-1, 64)[:9])
    await session.close()


def as_the_sites_runtime():
    """A context in which a session needs no `runtime`."""
    if not IN_PYODIDE:
        return nullcontext()
    url = "new URL('/onnx/ort.wasm.bundle.min.mjs', location.href).href"
    url_of = f"(role) => (role === 'onnx' ? {url} : original(role))"
    return replaced("pyodide.pyimport('pixlift_site')", "urlOf", url_of)


async def test_a_model_that_is_too_new_for_a_site_is_refused_everywhere():
    """In a browser the pinned runtime decides, so this fails if its limits change."""
    with as_the_sites_runtime():
        for name, words in (
            ("ir.onnx", r"IR version 14, .* takes 13 at most, so set `model.ir_version = 13`"),
            ("opset.onnx", "opset 27 of ai.onnx, .* takes 26 at most, so export it again"),
            ("function.onnx", "opset 27 of ai.onnx, .* takes 26 at most"),
            ("opset.ort", "opset 28 of ai.onnx, .* takes 27 at most"),
            ("ml.onnx", "opset 6 of ai.onnx.ml, .* takes 5 at most"),
        ):
            with pytest.raises(OSError, match=words):
                await pixlift.onnx.Session.load(MODELS[name], options={"logSeverityLevel": 4})


@pytest.mark.browser
@pytest.mark.parametrize("name", ["newest.onnx", "newest.ort"])
async def test_the_newest_versions_load(name):
    session = await load(name)
    assert_same((await session.run({"x": np.float32([3])}))["y"], np.float32([6]))
    await session.close()


async def test_a_model_in_the_runtimes_own_format_has_its_metadata():
    with as_the_sites_runtime():
        session = await pixlift.onnx.Session.load(MODELS["old.ort"])
    assert session.metadata == {"names": "{0: 'é字'}" * 40, "empty": "", "stride": "32"}
    assert session.inputs == {"x": (np.float32, (1,))}
    assert_same((await session.run({"x": np.float32([3])}))["y"], np.float32([6]))
    await session.close()


async def test_a_model_describes_itself_and_takes_any_free_length():
    session = await load("odd.onnx")
    shapes = {
        "unnamed": (None, 2),
        "minus": (None, 2),
        "named": ("n", 2),
        "scalar": (),
        "any rank": None,
    }
    described = {name: (np.float32, shape) for name, shape in shapes.items()} | {
        "text": (object, (None, 2))
    }
    assert session.inputs == described
    assert session.outputs == {f"{n} out": kind for n, kind in described.items()} | {
        "sequence": (None, None)
    }
    assert session.metadata == {"character": "a\né\n字" * 40, "stride": "32"}
    assert session.provider == ("wasm" if IN_PYODIDE else "cpu")

    text = [["", "é字🙂"], ["x" * 200, 'a "b"\n']]
    inputs = dict.fromkeys(shapes, noise((5, 2), "float32")) | {"scalar": np.float32(3)}
    wanted = [f"{name} out" for name in ("text", *shapes)]
    for dtype in (str, object):
        outputs = await session.run(inputs | {"text": np.array(text, dtype)}, wanted)
        assert list(outputs) == wanted
        assert (outputs["text out"].dtype, outputs["text out"].tolist()) == (object, text)
        for name, array in inputs.items():
            assert_same(outputs[f"{name} out"], np.asarray(array))

    inputs["text"] = np.array(text)
    for outputs, error, words in (
        (None, TypeError, "'sequence' is nothing that an ndarray can hold"),
        (["logits"], ValueError, "expected some of"),
        ([], ValueError, "expected some of"),
        ("text out", TypeError, "expected names"),
    ):
        with pytest.raises(error, match=words):
            await session.run(inputs, outputs)
    with pytest.raises(TypeError, match="no string"):
        await session.run(inputs | {"text": np.array([["a", 1]], object)}, wanted)
    await session.close()


async def test_options_reach_the_runtime_and_falling_back_warns():
    options = {"graphOptimizationLevel": "basic", "freeDimensionOverrides": {"batch": 1}}
    with pytest.warns(pixlift.PixliftWarning, match="runs on '(wasm|cpu)', and not on 'abacus'"):
        session = await load("pool", providers=("abacus", "wasm"), options=options)
    with pytest.raises(ValueError, match="the model failed"):
        await session.run(GOOD)  # whose batch is 2
    await session.close()
    for arguments, error, words in (
        ({"options": {"graphOptimizationLevel": "most"}}, OSError, "unsupported.*most"),
        ({"options": {"log_severity_level": 3}}, ValueError, "JavaScript's names"),
        ({"options": {"executionProviders": []}}, ValueError, "pass providers"),
        ({"options": {"extra": {1j}}}, TypeError, "plain numbers"),
        ({"providers": ["abacus"]}, RuntimeError, "abacus"),
        ({"threads": 0}, ValueError, "threads"),
        ({"worker": 1}, TypeError, "worker"),
        ({"external_data": ["a.bin"]}, TypeError, "external_data"),
        ({"on_progress": 3}, TypeError, "on_progress"),
    ):
        with pytest.raises(error, match=words):
            await load("pool", **arguments)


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


@pytest.mark.browser
async def test_loading_fails_clearly():
    start, ort = pixlift.onnx.Session.load, await runtime()
    with pytest.raises(RuntimeError, match="onnxruntime-web is not loaded"):
        await start(MODELS["pool"])
    with pytest.raises(OSError, match="404"):
        await start("missing.onnx", runtime=ort)
    with pytest.raises(OSError, match="cannot load model"):
        await start(b"not a model", runtime=ort)
    with pytest.raises(RuntimeError, match="abacus"):
        await start(MODELS["pool"], runtime=ort, providers=["abacus"])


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
@pytest.mark.environments("firefox-worker")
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
