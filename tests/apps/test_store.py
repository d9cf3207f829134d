"""Models load once: a site's own, those at any URL, and those of a hub of our own."""

import shutil
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

import pytest
from werkzeug.utils import redirect
from werkzeug.wrappers import Response

from pixlift.cli import modules
from pixlift.cli.app import visible_files
from pixlift.cli.contents import Contents
from pixlift.cli.serve import SiteServer
from tests.harness.drivers import run_js, start_browser
from tests.harness.model_folders import write_folder
from tests.harness.model_hosts import MODEL, WEIGHTS, StaticHost, model_folder, running_hub, under
from tests.harness.server import running
from tests.harness.sites import build_site, wait_for
from tests.harness.undriven import OBEY, undriven_webkit

pytestmark = pytest.mark.usually_in("chromium")

BOTH = [MODEL, WEIGHTS]
# The page imports these itself. In Firefox, a test's import would belong to WebDriver's sandbox.
PAGE = """<!doctype html><link rel="icon" href="data:,"><script type="module">
import { PythonWorker } from "./pixlift/client.js";
import { loadPyodide } from "./pixlift/pyodide/pyodide.mjs";
window.inWorker = async () => {
  const python = await PythonWorker.start({ script: "app.py" });
  window.call = (name, values) => python.call(name, values);
};
window.onPage = async () => {
  const pyodide = await loadPyodide({ packages: ["pixlift"] });
  pyodide.runPython(await (await fetch("app.py")).text());
  window.call = async (name, values) => JSON.parse(await pyodide.runPythonAsync(`
    import inspect, json
    found = ${name}(*${JSON.stringify(values)})
    json.dumps(await found if inspect.isawaitable(found) else found)`));
};
OBEY</script>""".replace("OBEY", OBEY)
EACH_ENTRY = """for (const name of await caches.keys()) {
    const cache = await caches.open(name);
    for (const key of await cache.keys()) { %s }
}"""


@pytest.fixture(scope="module")
def driver(browser_name, tmp_path_factory):
    profile = tmp_path_factory.mktemp("profile")
    with (
        undriven_webkit(profile)
        if browser_name == "webkit"
        else start_browser(browser_name) as started
    ):
        yield started
    shutil.rmtree(profile, ignore_errors=True)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    app = shutil.copytree(
        Path(__file__).with_name("store"), tmp_path_factory.mktemp("store") / "app"
    )
    (app / "index.html").write_text(PAGE)
    return visible_files(build_site(app, app.with_name("site"), "--no-webgpu", "--no-video"))


@pytest.fixture(scope="module")
def deploy(site, tmp_path_factory):
    """Publishes the site with these files, and the list that a build would make of them."""

    def publish(host, files, top="one"):
        write_folder(folder := tmp_path_factory.mktemp("deploy"), files)
        listed = modules.MADE["pixlift/files.json"](visible_files(folder))
        shutil.rmtree(folder)
        host.files = {n: file for n, file in host.files.items() if not n.startswith(f"{top}/")}
        host.put(under(top, site | files | {"pixlift/files.json": listed}))

    return publish


def visit(driver, url, where="inWorker"):
    driver.get(url)
    wait_for(driver, "!!window.onPage")
    run_js(driver, f"await {where}()")
    return lambda name, *values: run_js(driver, "return call(...args)", name, values)


def stored(driver, kind="models"):
    """The file of each entry, with no query."""
    note = f"if (name.includes('{kind}')) found.push(new URL(key.url).pathname.slice(1));"
    return sorted(
        map(unquote, run_js(driver, f"const found = []; {EACH_ENTRY % note} return found"))
    )


def inside(folder, names=BOTH):
    return [f"{folder}/{name}" for name in names]


def test_a_second_visit_downloads_no_model_and_a_changed_one_replaces_the_old(
    driver, deploy, browser_name
):
    size = 200_000_000 if browser_name == "chromium" else 20_000_000
    large = under("m", model_folder(1, 1, size))
    with running(StaticHost()) as host, running_hub() as hub:
        deploy(host, large)
        hub.commit(model_folder(2, 2))
        hub.commit({"signed.onnx": large[f"m/{MODEL}"], WEIGHTS[5:]: bytes(4)}, "plain")
        sources = ("hf://owner/name", f"{hub.url}owner/name/resolve/plain/signed.onnx")
        call = visit(driver, f"{host.url}one/")
        assert host.take_downloads() == []
        assert call("answers", "m") == [11]
        total = len(large[f"m/{MODEL}"]) + size
        assert (steps := call("progress"))[-1] == [total, total]
        assert len(steps) > 3 or browser_name != "chromium"  # the small file may come in one piece
        call("use_hub", hub.url)
        assert call("answers", *sources) == [22, 10]
        assert (host.take_downloads(), len(hub.take_downloads())) == (inside("one/m"), 4)

        host.put(host.files)
        hub.commit(model_folder(2, 2) | {"README.md": b"new"})
        call = visit(driver, f"{host.url}one/", "onPage")
        assert "one/pixlift/files.json" not in [one.path for one in host.asked]
        assert call("answers", "m") == [11]
        assert call("progress")[-1] == [total, total]
        call("use_hub", hub.url)
        assert call("answers", *sources) == [22, 10]
        assert (host.take_downloads(), hub.take_downloads()) == ([], [])

        before = stored(driver)
        deploy(host, under("m", model_folder(1, 3)))
        hub.commit(model_folder(4, 2))
        hub.commit({"signed.onnx": model_folder(5, 0)[MODEL], WEIGHTS[5:]: bytes(4)}, "plain")
        assert call("answers", "m", *sources) == [13, 42, 50]
        assert host.take_downloads() == [f"one/m/{WEIGHTS}"]
        assert hub.take_downloads() == [MODEL, "signed.onnx"]
        assert (stored(driver), stored(driver, "records"), len(before)) == (before, before, 6)


@pytest.mark.one_browser
class TestInOneVisit:
    """A Python keeps no model's files in memory, so each load here stands for a visit."""

    @pytest.fixture(scope="class")
    @classmethod
    def started(cls, driver, deploy):
        with running(StaticHost()) as host:
            deploy(host, {})
            yield host, visit(driver, f"{host.url}one/")

    @pytest.fixture(autouse=True)
    def _afresh(self, driver, deploy, started):
        self.host, self.call = started
        self.host.alter = lambda request, response: response
        run_js(driver, "for (const name of await caches.keys()) await caches.delete(name)")
        deploy(self.host, under("m", model_folder(1, 1)))
        self.host.asked.clear()

    def load(self, source="m", host=None):
        """The answer, and how many files were downloaded for it."""
        (answer,) = self.call("answers", source)
        return answer, len((host or self.host).take_downloads())

    @contextmanager
    def hub(self):
        with running_hub() as hub:
            self.call("use_hub", hub.url)
            yield hub

    def test_loads_at_once_share_one_download(self):
        assert self.call("answers", "m", "./m/", f"m/{MODEL}", f"{self.host.url}one/m") == [11] * 4
        assert self.call("beside_the_script", "m") == [11]
        assert {one.status for one in self.host.asked} == {200}
        assert self.host.take_downloads() == inside("one/m")

    def test_the_copies_for_each_come_from_the_store(self):
        assert self.call("each", "m") == [11] * 3
        checked = [one.path for one in self.host.asked if one.method == "HEAD"]
        assert checked == self.host.take_downloads() == inside("one/m")

    def test_bytes_that_the_list_does_not_describe_are_used_and_not_kept(self, driver, deploy):
        assert self.load() == (11, 2)
        deploy(self.host, under("m", model_folder(1, 2)))
        name = f"one/m/{WEIGHTS}"
        fresh, self.host.files[name] = self.host.files[name], model_folder(1, 1)[WEIGHTS]
        assert self.load() == (11, 1)  # as from a stale CDN
        assert stored(driver) == [f"one/m/{MODEL}"]
        self.host.files[name] = fresh
        assert [self.load(), self.load()] == [(12, 1), (12, 0)]
        self.host.put(self.host.files)
        assert self.load() == (12, 0)
        self.host.put({name: model_folder(1, 3)[WEIGHTS]})  # replaced with no build
        assert self.load() == (13, 1)

    def test_a_damaged_entry_is_never_used(self, driver):
        rewrite = """if (name.includes("records")) { await cache.delete(key); continue; }
            const old = await cache.match(key), bytes = new Uint8Array(await old.arrayBuffer());
            await cache.put(key, new Response(%s, { headers: old.headers }));"""
        assert self.load() == (11, 2)
        for body in ("bytes.slice(0, -1)", "bytes.fill(0)"):
            run_js(driver, EACH_ENTRY % (rewrite % body))
            assert [self.load(), self.load()] == [(11, 2), (11, 0)]

    def test_half_a_download_is_not_kept(self, driver):
        def cut(request, response):
            if request.method == "GET":
                del response.headers["Content-Length"]  # so the browser sees nothing wrong
                response.response = iter([b"".join(response.response)[:50]])
            return response

        with running(StaticHost()) as other:
            other.put(model_folder(1, 1))
            whole, other.alter = other.alter, cut
            with pytest.raises(AssertionError, match="cut short"):
                self.load(other.url + MODEL)
            other.alter = whole
            assert (stored(driver), self.load(other.url + MODEL)[0]) == ([], 11)

    def test_a_full_or_forbidden_store_only_means_a_download(self, driver, deploy, browser_name):
        refuse = "async () => { throw new DOMException('No', '%s') }"
        for member in (
            ("globalThis", "caches", "undefined"),  # as on an insecure page
            ("CacheStorage.prototype", "open", refuse % "SecurityError"),
            ("Cache.prototype", "put", refuse % "QuotaExceededError"),
            ("Cache.prototype", "match", refuse % "UnknownError"),
        ):
            for _ in range(2):
                assert self.call("with_member", *member, "m") == [11]
                assert self.host.take_downloads() == inside("one/m")
        if browser_name == "chromium":  # which can be given a real quota
            deploy(self.host, under("m", model_folder(2, 2, 4_000_000)))
            limit, origin = "Storage.overrideQuotaForOrigin", {"origin": self.host.url[:-1]}
            driver.execute_cdp_cmd(limit, origin | {"quotaSize": 1_000_000})
            loads = [self.load(), self.load()]
            driver.execute_cdp_cmd(limit, origin)
            assert loads == [(22, 2), (22, 1)]

    def test_a_load_does_not_wait_for_the_write(self, driver):
        held = "function (...all) { return (self.held ??= Promise.withResolvers()).promise.then(() => original.apply(this, all)) }"
        assert self.call("with_member", "Cache.prototype", "put", held, "m") == [11]
        assert stored(driver) == []
        self.call("with_member", "globalThis", "unused", "held.resolve()")
        assert self.load() == (11, 2)  # both by the first load

    def test_what_the_site_has_dropped_or_left_idle_is_removed(self, driver, deploy):
        with running(StaticHost()) as other:
            other.put(model_folder(2, 2))
            assert self.call("answers", "m", other.url) == [11, 22]
        deploy(self.host, under("new", model_folder(1, 2)))
        assert self.load("new")[0] == 12
        assert stored(driver) == inside("one/new") + BOTH
        age = """if (!name.includes("records") || key.url.includes("/new/")) continue;
            const record = JSON.parse((await cache.match(key)).headers.get("Pixlift-Record"));
            record.used -= 61 * 86400;
            await cache.put(key, new Response("", { headers: { "Pixlift-Record": JSON.stringify(record) } }));"""
        run_js(driver, EACH_ENTRY % age)
        deploy(self.host, under("new", model_folder(1, 3)))
        assert self.load("new")[0] == 13
        assert stored(driver) == inside("one/new")

    def test_any_url_is_kept_while_its_host_says_that_it_is_the_same(self):
        def no_head(request, response):
            return Response(status=403) if request.method == "HEAD" else response

        def latest(name):
            return lambda request, response: (
                redirect(f"/{name}/{MODEL}") if request.path == f"/{MODEL}" else response
            )

        with running(StaticHost()) as other:
            url = other.url + MODEL
            other.put(model_folder(1, 1))
            assert [self.load(url, other), self.load(url, other)] == [(11, 2), (11, 0)]
            other.alter = no_head
            other.files |= model_folder(9, 9)  # which a GET for the headers alone does not see
            assert self.load(url, other)[0] == 11
            other.put(model_folder(2, 2))
            assert self.load(url, other)[0] == 22

            other.put(under("a", model_folder(3, 0)) | under("b", model_folder(4, 0)))
            for name, answer in (("a", 32), ("b", 42)):  # of one date and size
                other.alter = latest(name)
                assert self.load(url, other)[0] == answer
            other.alter, other.dates = no_head, dict.fromkeys(other.dates, 1)
            for edition in (5, 6):  # as a reproducible build dates them
                other.files |= model_folder(edition, edition)
                assert self.load(url, other)[0] == 11 * edition

    @pytest.mark.parametrize("missing", [404, 403, "index.html", "no CORS"])
    def test_a_folder_that_nothing_lists(self, missing):
        files = {name.removeprefix("onnx/"): file for name, file in model_folder(1, 2).items()}
        with running(StaticHost()) as other:
            other.put(under("m", files))
            other.missing = missing
            assert self.call("answers", f"{other.url}m", f"{other.url}m/?v=1") == [12, 12]
            words = "CORS" if missing == "no CORS" else r"has no config\.json"
            with pytest.raises(AssertionError, match=words):
                self.load(f"{other.url}lost")
        self.host.put(under("one/added", files))
        assert self.load("added") == (12, 2)

    def test_a_load_from_the_hub_keeps_to_one_commit(self, driver):
        with self.hub() as hub:
            first = hub.commit(model_folder(1, 1))
            hub.after_request = lambda: hub.commit(model_folder(2, 2))
            assert self.load("hf://owner/name", hub) == (11, 2)
            assert [one.status for one in hub.asked] == [200, 200, 200, 302, 302]
            hub.commit(model_folder(3, 3))
            assert self.load(f"hf://owner/name/{MODEL}", hub) == (33, 2)
            assert stored(driver) == inside("owner/name")
            hub.commit(under("in", model_folder(4, 4)), "refs/pr/7")
            assert self.load("hf://owner/name@refs/pr/7/in", hub) == (44, 2)
            assert self.load(f"hf://owner/name@{first}", hub)[0] == 11

    def test_two_revisions_are_kept_side_by_side(self):
        with self.hub() as hub:
            for edition in (1, 2):
                hub.commit(model_folder(edition, edition), f"v{edition}")
            loads = [self.load(f"hf://owner/name@v{edition}", hub) for edition in (1, 2, 1, 2)]
            assert loads == [(11, 2), (22, 2), (11, 0), (22, 0)]

    @pytest.mark.parametrize("lists", [True, False])
    def test_the_hubs_refusals_name_their_cause(self, lists):
        with self.hub() as hub:
            hub.lists = lists
            hub.commit(model_folder(1, 1))
            assert [self.load("hf://owner/name", hub) for _ in range(2)] == [(11, 2), (11, 0)]
            for source, words in (
                ("hf://owner/lost", "has no repository owner/lost, or it is private"),
                ("hf://owner/name@v9", "no branch, tag or commit 'v9'"),
                ("hf://owner/gated", "is gated. A page cannot log in"),
                ("hf://owner/name/onnx", r"has no config\.json"),
                ("hf://owner/name/a.onnx", r"has no file a\.onnx"),
            ):
                with pytest.raises(AssertionError, match=words):
                    self.load(source)


@pytest.mark.one_browser
def test_under_serve_and_beside_another_site_of_the_origin(driver, site, tmp_path):
    write_folder(tmp_path, under("m", model_folder(1, 1)) | {"index.html": PAGE.encode()})
    shutil.copy(site["app.py"], tmp_path)
    contents, sent = Contents(tmp_path, None, ["onnx"]), []

    class TwoSites(SiteServer):
        def respond(self, request):
            response = super().respond(request)
            response.headers["Cache-Control"] = "no-store"
            sent.extend([request.path] * (request.method == "GET" and "/m/onnx/" in request.path))
            return response

    with running(TwoSites(lambda name: contents.find(name.removeprefix("inner/")), 0)) as server:
        assert visit(driver, f"{server.url}inner/")("answers", "m") == [11]
        call = visit(driver, server.url)
        assert (call("answers", "m"), len(sent)) == ([11], 4)
        write_folder(tmp_path / "m", model_folder(1, 1))
        assert (call("answers", "m"), len(sent)) == ([11], 4)
        write_folder(tmp_path / "m", model_folder(1, 2))
        assert (call("answers", "m"), sent[4:]) == ([12], [f"/m/{WEIGHTS}"])
        assert stored(driver) == inside("inner/m") + inside("m")
