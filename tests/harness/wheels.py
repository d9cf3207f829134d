"""Making small wheels."""

from zipfile import ZipFile, ZipInfo


def make_wheel(folder, name, version="1", *, needs=(), tag="py3-none-any", source=""):
    """A wheel with one module of its name. The same arguments give the same bytes."""
    folder.mkdir(parents=True, exist_ok=True)
    path, info = folder / f"{name}-{version}-{tag}.whl", f"{name}-{version}.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    metadata += "".join(f"Requires-Dist: {need}\n" for need in needs)
    with ZipFile(path, "w") as wheel:
        wheel.writestr(ZipInfo(f"{name}.py"), source)
        wheel.writestr(ZipInfo(f"{info}/METADATA"), metadata)
        wheel.writestr(ZipInfo(f"{info}/WHEEL"), f"Wheel-Version: 1.0\nTag: {tag}\n")
    return path
