"""What only a desktop's Session does. tests/conformance/test_onnx.py runs here too."""

import asyncio
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pixlift.desktop import files
from pixlift.onnx import Session
from pixlift.onnx.description import describe
from tests.apps.session_site import write_models
from tests.harness.samples import fixture
from tests.harness.sites import plain_host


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


def test_without_the_extra_the_error_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(RuntimeError, match=r"needs onnxruntime.*`desktop` extra"):
        asyncio.run(Session.load(b""))


NAMES, CONTENTS = fixture("sessions")
MODELS = [CONTENTS[str(i)].tobytes() for i, name in enumerate(NAMES) if name.endswith(".onnx")]


@settings(derandomize=True, database=None, max_examples=500, deadline=1000)
@given(st.sampled_from(MODELS), st.integers(0, 600), st.binary(min_size=1, max_size=4))
def test_a_damaged_model_is_described_without_a_read_outside_it(model, at, junk):
    content = model[:at] + junk + model[at + len(junk) :]

    def read(start, stop):
        assert 0 <= start <= len(content)
        return content[start:stop]

    assert all(isinstance(name, str) for name in describe(read, len(content)).external)
