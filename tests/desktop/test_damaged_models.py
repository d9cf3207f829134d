"""What is said of a file that is no model. tests/conformance/test_onnx.py has the runtime refuse."""

import gzip
import io
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pixlift.formats.onnx.damage import what_is_wrong
from tests.harness.samples import fixture

NAMES, GRAPHS = fixture("onnx_graphs")
MODELS = [GRAPHS[str(i)].tobytes() for i in range(len(NAMES))]


def verdict(content):
    asked = []

    def read(start, stop):
        asked.append(stop - start)
        return content[start:stop]

    found = what_is_wrong(read, len(content))
    assert sum(asked) < 25_000
    return found


@pytest.mark.parametrize("model", MODELS, ids=NAMES)
def test_a_whole_model_passes_and_every_shorter_part_is_cut_short(model):
    assert verdict(model) is None
    # Metadata comes last, and a model is whole without it.
    end = model.index(b"\n\x04task") - 2 if b"\n\x04task" in model else len(model)
    for size in range(1, end):
        assert f"cut short, with {size:,} bytes" in verdict(model[:size])


def test_other_files_are_named():
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("data.pkl", "")
    for content, words in (
        (b"\xef\xbb\xbf  <html lang=en>", "HTML page"),
        (b'<?xml version="1.0"?>\n<Error>NoSuchKey</Error>', "NoSuchKey"),
        (b'{"error": "Entry not found"}\n', "Entry not found"),
        (archive.getvalue(), "zip archive"),
        (gzip.compress(MODELS[0]), "gzip"),
    ):
        assert words in verdict(content)


def test_a_long_run_of_tiny_fields_is_not_read_to_its_end():
    assert verdict(b"\x08\x01" * 1_000_000) is None


@settings(derandomize=True, database=None, max_examples=300, deadline=1000)
@given(st.sampled_from(MODELS), st.integers(0, 40), st.binary(max_size=40), st.integers(0, 400))
def test_any_damage_gives_words_or_nothing(model, at, junk, kept):
    found = verdict(model[:at] + junk + model[at:][:kept])
    assert found is None or found.startswith("it is ")
