"""Making small wheels, and a mirror on localhost that has them."""

from zipfile import ZipFile, ZipInfo

from pixlift.cli.serve import SiteServer
from pixlift.cli.wheels import digest

PYODIDE_TAG = "cp314-cp314-pyemscripten_2026_0_wasm32"


def make_wheel(
    folder, name, version="1", *, needs=(), extras=(), tag="py3-none-any", source="", files=None
):
    """A wheel with a module of its name, and any `files`. The same arguments give the same bytes."""
    folder.mkdir(parents=True, exist_ok=True)
    path, info = folder / f"{name}-{version}-{tag}.whl", f"{name}-{version}.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    metadata += "".join(f"Provides-Extra: {extra}\n" for extra in extras)
    metadata += "".join(f"Requires-Dist: {need}\n" for need in needs)
    with ZipFile(path, "w") as wheel:
        for member, content in {f"{name}.py": source, **(files or {})}.items():
            wheel.writestr(ZipInfo(member), content)
        wheel.writestr(ZipInfo(f"{info}/METADATA"), metadata)
        wheel.writestr(ZipInfo(f"{info}/WHEEL"), f"Wheel-Version: 1.0\nTag: {tag}\n")
    return path


def lock_row(file, *depends):
    """The row that Pyodide's lock file would have for a wheel, or for a zip of shared libraries."""
    name, version, *_ = file.stem.split("-")
    is_wheel = file.suffix == ".whl"
    return {
        "name": name,
        "version": version,
        "file_name": file.name,
        "sha256": digest(file),
        "depends": list(depends),
        "imports": [name] if is_wheel else [],
        "install_dir": "site" if is_wheel else "dynlib",
        "package_type": "package" if is_wheel else "shared_library",
        "unvendored_tests": False,
    }


class Mirror(SiteServer):
    """It serves a folder under any path. `asked` lists the paths, and `logins` who asked."""

    def __init__(self, folder):
        def find(name):
            path = folder / name.rpartition("/")[2]
            return path if path.is_file() else None

        super().__init__(find, 0)
        self.asked, self.logins = [], []

    def respond(self, request):
        self.asked.append(request.path)
        login = request.authorization
        self.logins.append(login and (login.username, login.password))
        return super().respond(request)

    def report(self, request, refusal):
        pass
