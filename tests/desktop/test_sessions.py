"""What only a desktop's Session does. tests/conformance/test_onnx.py runs here too."""

import asyncio
import sys
import tracemalloc

import numpy as np
import onnxruntime
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pixlift.cli import CommandError
from pixlift.cli.checks import check_models
from pixlift.formats.onnx.description import describe
from pixlift.formats.onnx.protobuf import encode_varint
from pixlift.formats.onnx.versions import why_too_new
from pixlift.host.desktop import files
from pixlift.onnx import Session
from tests.apps.session_site import write_models
from tests.harness.samples import stored_cases
from tests.harness.sites import plain_host

MODELS = {
    name: content.tobytes()
    for name, content in stored_cases("sessions") + stored_cases("model_versions")
    if name.endswith((".onnx", ".ort"))
}


def test_weights_are_found_beside_a_path_or_a_url(tmp_path, monkeypatch):
    model = write_models(tmp_path / "models") / "two files.onnx"
    monkeypatch.setattr(files, "base", tmp_path)

    async def result(place):
        session = await Session.load(place, threads=3)
        return session.threads, (await session.run({"x": np.full(64, 2, "f4")}))["y"].tolist()

    with plain_host(tmp_path) as server:
        for place in (model, "models/two files.onnx", f"{server.url}models/two%20files.onnx?a/b"):
            assert asyncio.run(result(place)) == (3, [2 * i + 0.5 for i in range(64)])
    with pytest.raises(ValueError, match="outside its folder"):
        asyncio.run(result("models/escaping.onnx"))
    model.with_name("b.bin").unlink()
    with pytest.raises(OSError, match=r"b\.bin"):
        asyncio.run(result(model))


def test_weights_never_come_from_the_working_directory(tmp_path, monkeypatch):
    folder, ones = tmp_path / "models", np.ones(64, "f4")
    folder.mkdir()
    model = folder / "everywhere.onnx"
    model.write_bytes(content := MODELS[model.name])
    indices = np.arange(65, dtype="i8").tobytes()
    (folder / "all.bin").write_bytes(weights := np.full(1024, 2, "f4").tobytes() + indices)
    (tmp_path / "all.bin").write_bytes(np.full(1024, 5, "f4").tobytes() + indices)
    (tmp_path / "b.bin").write_bytes(ones.tobytes())
    monkeypatch.chdir(tmp_path)

    async def values(model, **options):
        outputs = await (await Session.load(model, **options)).run({"x": ones})
        return np.unique([*outputs.values()]).tolist()

    with plain_host(folder) as server:
        for place in (model, "models/everywhere.onnx", f"{server.url}everywhere.onnx"):
            assert asyncio.run(values(place)) == [2]
    assert asyncio.run(values(content, external_data={"all.bin": weights})) == [2]
    with pytest.raises(ValueError, match=r"keeps weights in 'all\.bin'.*external_data"):
        asyncio.run(values(content))
    # An empty group, which the runtime skips and we do not read, hides the files from us.
    hidden = (
        MODELS["two files.onnx"].replace(b"weights/a #1.bin", b".//////////b.bin")
        + b"\xa3\x06\xa4\x06"
    )
    with pytest.raises(OSError, match="cannot load model"):
        asyncio.run(values(hidden))


def test_weights_that_would_make_the_model_too_large_are_refused(monkeypatch):
    content = MODELS["everywhere.onnx"]
    monkeypatch.setattr("pixlift.core.limits.MOST_BYTES", len(content) + 1000)
    with pytest.raises(ValueError, match="with the weights of its subgraphs"):
        asyncio.run(Session.load(content, external_data={"all.bin": bytes(5000)}))


def test_the_desktops_own_runtime_may_judge_a_model_that_is_too_new():
    class Runtime:
        """onnxruntime, as a release that takes more than a site's does."""

        def __getattr__(self, name):
            return getattr(onnxruntime, name)

        def InferenceSession(self, content, *arguments, **options):
            return onnxruntime.InferenceSession(content + b"\x08\x08", *arguments, **options)

    with pytest.raises(OSError, match=r"browsers cannot load model: .*pass runtime=onnxruntime"):
        asyncio.run(Session.load(MODELS["ir.onnx"]))
    session = asyncio.run(Session.load(MODELS["ir.onnx"], runtime=Runtime()))
    assert asyncio.run(session.run({"x": np.float32([3])}))["y"] == 6


def test_a_build_names_each_model_that_is_too_new_and_reads_little_of_it(tmp_path):
    for name, content in MODELS.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "junk.onnx").write_bytes(b"\x08\x7f" * 100_001)
    (tmp_path / "not a model.bin").write_bytes(MODELS["ir.onnx"])
    with (tmp_path / "LARGE.ONNX").open("wb") as file:  # its versions follow 500 MB of text
        file.write(b"\x32" + encode_varint(500_000_000))
        file.seek(500_000_000, 1)
        file.write(MODELS["opset.onnx"])
    site = {path.name: path for path in tmp_path.iterdir()}
    tracemalloc.start()
    with pytest.raises(CommandError, match=r"\.pixliftignore") as caught:
        check_models(site)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1_000_000
    named = {name for name in site if f"browsers cannot load {name}: it " in str(caught.value)}
    assert named == {"ir.onnx", "opset.onnx", "ml.onnx", "function.onnx", "opset.ort", "LARGE.ONNX"}
    check_models({name: site[name] for name in site.keys() - named})


def test_without_the_extra_the_error_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(RuntimeError, match=r"needs onnxruntime.*`desktop` extra"):
        asyncio.run(Session.load(b""))


@settings(derandomize=True, database=None, max_examples=500, deadline=1000)
@given(st.sampled_from([*MODELS.values()]), st.integers(0, 2000), st.binary(min_size=1, max_size=4))
def test_a_damaged_model_is_described_without_a_read_outside_it(model, at, junk):
    content = model[:at] + junk + model[at + len(junk) :]

    def read(start, stop):
        assert 0 <= start <= len(content)
        return content[start:stop]

    assert all(0 <= one.start <= one.stop for one in describe(read, len(content)).external)
    assert (why_too_new(read, len(content)) or "it ").startswith("it ")
