"""requirements-browser.txt, resolved among wheels that the tests make."""

import json
import os
import re
import shutil

import pytest

from pixlift.cli import fetch, mirror, wheels
from pixlift.cli.blockers import UnmetError
from pixlift.cli.cache import cached
from pixlift.cli.contents import Contents
from pixlift.cli.distribution import pyodide_files
from pixlift.cli.locked import LockedPackages
from pixlift.cli.requirements import Requirements, project_of
from tests.harness.folders import write
from tests.harness.server import running
from tests.harness.wheels import PYODIDE_TAG, Mirror, lock_row, make_wheel

INFO = {"abi_version": "2026_0", "platform": "emscripten_5_0_3", "python": "3.14.2"}
PROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]'
BACKEND = """
from pathlib import Path
def prepare_metadata_for_build_wheel(folder, config_settings=None):
    Path(folder, name := "made_here-1.dist-info").mkdir()
    Path(folder, name, "METADATA").write_text("Metadata-Version: 2.1\\nName: made-here\\nVersion: 1")
    return name
"""


def resolve(app, at_hand=(), rows=None):
    """The files that a site would have."""
    locked = LockedPackages({"info": INFO, "packages": rows or {}}, {"pyodide.mjs": app / "none"})
    provided = {"numpy": "2.6.0rc1", "pixlift": "1.0"}
    found = Requirements(app).resolve(locked, provided, list(at_hand))
    return [locked.file(project_of(w)) if locked.is_stand_in(w) else w for w in found]


@pytest.fixture
def host(tmp_path, monkeypatch):
    """The mirror, which serves the folder mirror/."""
    with running(Mirror(tmp_path / "mirror")) as server:
        monkeypatch.setenv(mirror.MIRROR, f"{server.url}full")
        yield server


@pytest.fixture
def rows(tmp_path, host, monkeypatch):
    """The packages of a lock file, which the mirror has and the cache has not."""
    monkeypatch.setenv("PIXLIFT_CACHE", str(tmp_path / "cache"))
    folder = tmp_path / "mirror"
    write(folder / "libblas-3.zip")
    needs = ["numpy>=2,<2.8", "shared>=2", "desktop-only", "plots; extra == 'draw'"]
    science = make_wheel(folder, "sci_ence", "1.5", needs=needs, extras=["draw"], tag=PYODIDE_TAG)
    return {
        "sci-ence": lock_row(science, "numpy", "libblas", "Helper_Kit", "shared"),
        "libblas": lock_row(folder / "libblas-3.zip"),
        "helper-kit": lock_row(make_wheel(folder, "helper_kit")),
        "shared": lock_row(make_wheel(folder, "shared", "9")),
        "plots": lock_row(make_wheel(folder, "plots", needs=["numpy<2"]), "numpy"),
        "soundfile": lock_row(make_wheel(folder, "soundfile", tag=PYODIDE_TAG)),
        "numpy": lock_row(make_wheel(folder, "numpy", "2.4", tag=PYODIDE_TAG)),
        "strict": lock_row(make_wheel(folder, "strict", needs=["numpy<2.5"]), "numpy"),
    }


@pytest.fixture
def resolved(tmp_path, rows):
    def wheels_for(text, at_hand=()):
        write(tmp_path / "requirements-browser.txt", f"--no-index\n--find-links wheels\n{text}\n")
        return resolve(tmp_path, at_hand, rows)

    return wheels_for


def versions(files):
    return dict(file.stem.split("-")[:2] for file in files)


def test_dependencies_are_those_of_pyodide_whatever_python_runs_pip(
    resolved, host, tmp_path, monkeypatch
):
    # This Python then passes for a free-threaded one, whose own ABI is cp314t.
    write(
        tmp_path / "host/sitecustomize.py",
        "import sysconfig; sysconfig.get_config_vars()['Py_GIL_DISABLED'] = 1",
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "host"), prepend=os.pathsep)
    folder = tmp_path / "wheels"
    make_wheel(folder, "shared")  # older than the lock file's
    needs = ["numpy>=2", "pixlift", "shared", "built; sys_platform == 'emscripten'"]
    make_wheel(folder, "top", needs=[*needs, "absent; platform_machine != 'wasm32'"])
    make_wheel(folder, "built", "2", tag="cp314-cp314-manylinux2014_x86_64")
    built = make_wheel(tmp_path / "dist", "built", tag=PYODIDE_TAG)
    found = resolved("top\nabsent; python_full_version != '3.14.2'", [built])
    assert versions(found) == {"built": "1", "shared": "1", "top": "1"}
    assert not host.asked


def test_what_no_index_has_comes_from_the_distribution_with_its_dependencies(
    resolved, host, tmp_path, capsys, monkeypatch
):
    folder = tmp_path / "wheels"
    make_wheel(
        folder, "top", needs=["SCI.Ence[draw]>=1,<2; sys_platform == 'emscripten'", "shared"]
    )
    make_wheel(folder, "sci_ence", "1.9", tag="cp314-cp314-manylinux2014_x86_64")
    for name in ("helper_kit", "libblas"):  # only a package of the distribution needs these
        make_wheel(folder, name, "7")
    make_wheel(folder, "shared", "2")
    make_wheel(folder, "soundfile", "7")  # it would lack its C library
    write(tmp_path / "more.txt", "top\nsoundfile\nstrict; sys_platform == 'linux'")
    monkeypatch.setenv(mirror.MIRROR, host.url.replace("//", "//me:se%2Fcret@"))
    locked = {"sci_ence": "1.5", "helper_kit": "1", "libblas": "3", "plots": "1", "soundfile": "1"}
    for _ in range(2):
        assert versions(resolved("-r more.txt")) == locked | {"shared": "2", "top": "1"}
        assert sorted(path[1:].split("-")[0] for path in host.asked) == sorted(locked)
    assert set(host.logins) == {("me", "se/cret")}
    assert "cret" not in capsys.readouterr().err

    # The package's own limits hold for what comes from elsewhere, and nothing is fetched again.
    make_wheel(folder, "shared", "1")
    with pytest.raises(UnmetError, match="shared==1, and shared>=2, which sci-ence needs"):
        resolved("sci-ence\nshared==1")
    assert len(host.asked) == len(locked)


def test_a_package_is_the_distributions_if_its_version_says_so(resolved, rows, tmp_path):
    """So is NumPy, once a package refuses the site's."""
    make_wheel(tmp_path / "wheels", "shared", "9")
    hashed = f"strict==1 --hash=sha256:{rows['strict']['sha256']}"
    found = resolved(f"shared==9+pyodide\n{hashed}")
    assert [wheels.digest(file) for file in found] == [
        rows[name]["sha256"] for name in ("numpy", "shared", "strict")
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("top", "No matching wheel for browsers was found for native, which top needs"),
        ("Sci_Ence>=2", "found for Sci_Ence>=2. Pyodide's distribution has sci-ence 1.5"),
        ("old", "found for numpy<2, which old needs. The site has numpy 2.6.0rc1. Pyodide's"),
        (f"shared==9 --hash=sha256:{'0' * 64}", "Pyodide's shared needs --hash=sha256:"),
        ("./missing-1-py3-none-any.whl", "No such file or directory"),
        ("./sources", "brings made-here, which is no wheel"),
        ("-r requirements-browser.txt", "recursively references itself"),
    ],
)
def test_what_cannot_be_had_is_named(resolved, tmp_path, text, words):
    for version in "12":
        make_wheel(tmp_path / "wheels", "top", version, needs=["native"])
    make_wheel(tmp_path / "wheels", "native", tag="cp314-cp314-manylinux2014_x86_64")
    make_wheel(tmp_path / "wheels", "old", needs=["numpy<2"])
    write(tmp_path / "sources/pyproject.toml", PROJECT)
    write(tmp_path / "sources/backend.py", BACKEND)
    with pytest.raises(UnmetError, match=re.escape(words)) as raised:
        resolved(text)
    assert not re.search("Traceback|\n", str(raised.value))


def test_a_failed_download_is_one_line_and_leaves_nothing(
    rows, host, tmp_path, monkeypatch, capsys
):
    row, loader = rows["libblas"], tmp_path / "pyodide.mjs"
    file = tmp_path / "mirror" / row["file_name"]
    with Mirror(tmp_path) as closed:
        down = closed.url

    def download(address):
        monkeypatch.setenv(mirror.MIRROR, address)
        return mirror.download(file.name, row["sha256"], loader)

    def assert_refused(address, words):
        with pytest.raises(UnmetError, match=words) as raised:
            download(address)
        assert not re.search("SECRET|\n", str(raised.value) + capsys.readouterr().err.strip())
        assert not list(tmp_path.glob("cache/*/*"))

    assert_refused(down.replace("//", "//me:SECRET@"), r"libblas-3.zip from .*@localhost.*refused")
    assert_refused(host.url.replace("//", "//me:SECRET/1@"), "write / as %2F")
    assert_refused(host.url.replace("http://", "me:SECRET@"), "neither a folder nor a URL")
    write(loader)
    assert_refused("", "does not say where its packages are")
    original = shutil.move(file, tmp_path)
    assert_refused(f"{host.url}?token=SECRET", "libblas-3.zip from .*404")
    write(file, "min")
    assert_refused(host.url, "does not have the checksum")

    write(download(str(tmp_path)), "damaged in the cache")
    shutil.move(original, file)
    assert download(host.url).read_text() == "mine"


def test_pyodides_own_lock_file_names_the_files_and_refuses_other_bytes(
    host, tmp_path, monkeypatch
):
    pinned = fetch.npm_package("pyodide", fetch.PYODIDE)
    address = mirror.default_address(pinned / "pyodide.mjs")
    assert re.fullmatch(rf"https://[\w.]+/pyodide/v{fetch.PYODIDE}/full/", address)
    monkeypatch.setenv("PIXLIFT_CACHE", str(tmp_path / "cache"))
    rows = json.loads((pinned / fetch.LOCK).read_bytes())["packages"]
    for line, name, version in (
        ("SciPy>=1.10", "scipy", "1.18.0"),
        ("Pillow", "pillow", "12.2.0"),
        ("opencv-python~=4.9", "opencv_python", "4.11.0.86"),
    ):
        forged = make_wheel(tmp_path / "mirror", name, version, tag=PYODIDE_TAG)
        write(tmp_path / "requirements-browser.txt", f"--no-index\n{line}")
        with pytest.raises(UnmetError, match=f"{forged.name} from .* does not have the checksum"):
            resolve(tmp_path, rows=rows)
        assert host.asked[-1] == f"/full/{forged.name}"


def test_a_folders_wheel_gets_the_shared_library_that_the_folder_lacks(host, tmp_path):
    folder = shutil.copytree(fetch.npm_package("pyodide", fetch.PYODIDE), tmp_path / "pyodide")
    write(library := tmp_path / "mirror/libblas-3.zip")
    rows = {"top": lock_row(make_wheel(folder, "top"), "libblas"), "libblas": lock_row(library)}
    write(folder / fetch.LOCK, json.dumps({"info": INFO, "packages": rows}))
    write(tmp_path / "requirements-browser.txt", "--no-index\ntop")
    files = pyodide_files(folder, Requirements(tmp_path))
    assert files[library.name].read_bytes() == library.read_bytes()
    assert json.loads(files[fetch.LOCK].read_bytes())["packages"]["libblas"] == rows["libblas"]


def test_the_result_is_kept_until_what_pip_read_changes(tmp_path, capsys, monkeypatch):
    text = "--no-index --find-links found\na\n${OWN}/b-1-py3-none-any.whl\n\\\nown/c-1-py3-none-any.whl"
    (tmp_path / "requirements-browser.txt").write_text(text, "utf-16")
    monkeypatch.setenv("OWN", "own")
    made = {
        n: make_wheel(tmp_path / f, n) for n, f in zip("abc", ("found", "own", "own"), strict=True)
    }

    def assert_resolved_once():
        for _ in range(2):
            found = [wheel.read_bytes() for wheel in resolve(tmp_path)]
            assert found == [wheel.read_bytes() for wheel in made.values()]
        assert capsys.readouterr().err.count("fetching") == 1

    assert_resolved_once()
    for name, wheel in made.items():
        make_wheel(wheel.parent, name, source="rebuilt = True")
        assert_resolved_once()
    made["a"] = make_wheel(tmp_path / "found", "a", "2")
    assert_resolved_once()
    made["b"] = make_wheel(tmp_path / "other", "b", source="other = True")
    monkeypatch.setenv("OWN", "other")
    assert_resolved_once()


def test_the_cache_keeps_only_the_last_that_were_used(tmp_path, monkeypatch):
    monkeypatch.setenv("PIXLIFT_CACHE", str(tmp_path))
    for time, recipe in enumerate("abacad"):
        folder = cached("x", recipe, lambda to, name=recipe: write(to / name), keep=2)
        os.utime(folder, (time, time))
    assert sorted(path.name for path in tmp_path.glob("*/?")) == ["a", "d"]
    assert len(os.listdir(tmp_path)) <= 3  # with one lock


def test_serve_follows_the_file_and_does_not_publish_it(app):
    contents = Contents(app, None, [])
    contents.refresh()
    wheel = make_wheel(app / "wheels", "Some_Name")
    write(app / "requirements-browser.txt", f"wheels/{wheel.name}")
    contents.find("pixlift/site.json")
    lock = json.loads(contents.find("pixlift/pyodide/pyodide-lock.json").read_bytes())
    assert lock["packages"]["pixlift"]["depends"] == ["numpy", "some-name"]
    assert contents.find(f"pixlift/pyodide/{wheel.name}").read_bytes() == wheel.read_bytes()
    assert contents.find("requirements-browser.txt") is None


def test_edits_under_serve_add_nothing_to_the_cache(app, monkeypatch):
    contents = Contents(app, None, [])
    contents.refresh()
    monkeypatch.setenv("PIXLIFT_CACHE", "cache")
    for edit in range(3):
        write(app / "helper.py", f"x = {edit}")
        assert all(contents.find(f"pixlift/{n}") for n in ("site.json", "folder.zip", "app.zip"))
    assert not os.path.exists("cache")
