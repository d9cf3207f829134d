"""A model's folder on the desktop: at a path, at a URL, and on a hub of our own."""

import asyncio
import json
import os
import sys

import numpy as np
import pytest
from werkzeug.wrappers import Response

import pixlift
from pixlift.cli.contents import Contents
from pixlift.onnx.folders import ModelFolder
from tests.desktop.users_tests import apps_forgotten
from tests.harness.folders import added, build
from tests.harness.model_folders import write_folder
from tests.harness.model_hosts import MODEL, WEIGHTS, StaticHost, model_folder, running_hub, under
from tests.harness.server import running


def answer(source):
    async def run():
        return float((await (await pixlift.pipeline(source))(np.zeros((4, 4, 3), "u1")))[0])

    return asyncio.run(run())


def session_answer(source):
    session = asyncio.run(pixlift.onnx.Session.load(source))
    outputs = asyncio.run(session.run({"pixel_values": np.zeros((1, 1, 1, 1), "f4")}))
    return outputs["pooler_output"].item()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    import huggingface_hub.constants

    with running_hub() as started:
        monkeypatch.setenv("HF_ENDPOINT", started.url)
        # As if it had been imported under another endpoint, which refuses every request.
        other = started.bucket.url.rstrip("/")
        for name, value in {
            "ENDPOINT": other,
            "HUGGINGFACE_CO_URL_TEMPLATE": other + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "cache"),
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
            "HF_HUB_DISABLE_TELEMETRY": True,
        }.items():
            monkeypatch.setattr(huggingface_hub.constants, name, value)
        assert huggingface_hub.hf_hub_url("owner/name", "file").startswith(other)
        started.first = started.commit(model_folder(1, 1))
        yield started


def test_the_hub_sends_each_version_once(hub):
    assert (answer("hf://owner/name"), hub.take_downloads()) == (11, [MODEL, WEIGHTS])
    assert (session_answer(f"hf://owner/name/{MODEL}"), hub.take_downloads()) == (11, [])
    hub.commit(model_folder(1, 2))
    assert (answer("hf://owner/name/"), hub.take_downloads()) == (12, [WEIGHTS])
    hub.commit(under("inner", model_folder(3, 3)), "refs/pr/7")
    assert answer("hf://owner/name@refs/pr/7/inner") == 33
    assert session_answer(f"hf://owner/name@{hub.first}/{MODEL}") == 11


def test_a_load_keeps_to_one_commit(hub):
    hub.after_request = lambda: hub.commit(model_folder(2, 2))
    assert answer("hf://owner/name") == 11
    hub.commit(model_folder(3, 3))
    assert session_answer(f"hf://owner/name/{MODEL}") == 33


def test_what_was_loaded_loads_offline(hub, monkeypatch):
    hub.commit({name.removeprefix("onnx/"): file for name, file in model_folder(4, 5).items()})
    assert answer("hf://owner/name") == 45
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    hub.asked.clear()
    assert (answer("hf://owner/name"), hub.asked) == (45, [])
    with pytest.raises(OSError, match="not in the cache"):
        answer("hf://owner/name@other")


def test_the_hubs_refusals_name_their_cause(hub, monkeypatch):
    for load, source, error, words in (
        (answer, "hf://owner/lost", OSError, "has no repository owner/lost, or it is private"),
        (answer, "hf://owner/name@v9", OSError, "no branch, tag or commit 'v9'"),
        (answer, "hf://owner/gated", OSError, "is gated.*HF_TOKEN"),
        (answer, "hf://owner/name/onnx", FileNotFoundError, "has no config.json"),
        (answer, "hf://name", ValueError, "expected hf://owner/name"),
        (answer, "hf://owner/name/../gated", ValueError, "expected hf://owner/name"),
        (session_answer, "hf://owner/name/a.onnx", FileNotFoundError, "has no file a.onnx"),
        (session_answer, "hf://owner/name", ValueError, "whole repository; pass it to"),
    ):
        with pytest.raises(error, match=words):
            load(source)
    # A mirror gives the status alone.
    monkeypatch.setattr("tests.harness.model_hosts._refusal", lambda code, _: Response(status=code))
    with pytest.raises(FileNotFoundError, match=r"has no file b\.onnx"):
        session_answer("hf://owner/name/b.onnx")
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(RuntimeError, match=r"needs huggingface_hub.*`desktop` extra"):
        answer("hf://owner/name")


@pytest.mark.parametrize("missing", [404, 403, "index.html"])
def test_a_folder_at_a_url(missing):
    with running(StaticHost()) as host:
        host.put({f"m/{name.removeprefix('onnx/')}": f for name, f in model_folder(1, 2).items()})
        host.missing = missing
        assert [answer(f"{host.url}m{end}") for end in ("", "/", "?v=1")] == [12] * 3
        with pytest.raises(FileNotFoundError, match=r"has no config\.json"):
            answer(f"{host.url}other")
        host.missing = 503
        with pytest.raises(OSError, match="503"):
            answer(f"{host.url}other")


def test_json_is_read_as_it_was_saved_or_refused_by_name(tmp_path):
    def read(content):
        (tmp_path / "config.json").write_bytes(content)
        return asyncio.run(ModelFolder(str(tmp_path)).read_json("config.json"))

    config = {"id2label": {"0": "café"}}
    text = json.dumps(config, indent=1, ensure_ascii=False).replace("\n", "\r\n")
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be"):
        assert read(text.encode(encoding)) == config
    for content, words in (
        (text.encode("cp1252"), "not UTF-8"),
        (b'{\n"a": }', "not valid JSON.*line 2"),
        (b"[" * 100_000, "not valid JSON"),
        (b"\n", "it is empty"),
        (b"[]", "expected a JSON object"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (b"<!doctype html>", "an HTML page"),
    ):
        with pytest.raises(ValueError, match=rf"config\.json: .*{words}"):
            read(content)


def test_an_apps_folder_is_published_whole_and_is_found_by_its_tests(app, monkeypatch):
    names = ("onnx/model_int8.onnx", "onnx/model.onnx_data", "onnx/model_fp16.onnx_data_1")
    files = under("my #1", model_folder(1, 2) | dict.fromkeys(names, b""))
    write_folder(app, files)
    assert build() == 0
    assert added(app.with_name("site")) == {*files}
    served = Contents(app, None, [])
    assert {name: served.find(name).read_bytes() for name in files} == files

    (app / "app.py").write_text("import pixlift\nmodel = await pixlift.pipeline('my #1')")
    monkeypatch.chdir(os.sep)
    with apps_forgotten():
        loaded = asyncio.run(pixlift.testing.load(app / "app.py"))
        assert asyncio.run(loaded.model(np.zeros((4, 4, 3), "u1")))[0] == answer("my #1/") == 12
    assert answer(app / "my #1") == answer((app / "my #1").as_uri()) == 12
