"""What `build` tells the publisher, who might not expect it."""

from pixlift.cli import Files, say
from pixlift.cli.app import App
from pixlift.cli.ignore import IGNORE_FILE

# Cloudflare Pages takes no larger file.
_LARGE_MIB = 25
_MOST_NAMES = 200


def advice(app: App) -> str:
    return f"To publish one, add a line with ! and its name to {app.root / IGNORE_FILE}"


def left_out(app: App) -> None:
    names = sorted(app.left_out.keys() - {IGNORE_FILE}, key=lambda n: (n[:-1].count("/"), n))
    lines = [f"{n} ({app.left_out[n]})" if app.left_out[n] else n for n in names[:_MOST_NAMES]]
    if len(names) > _MOST_NAMES:
        lines.append(f"and {len(names) - _MOST_NAMES} more")
    if lines:
        say("\n  ".join([f"left these out of the site. {advice(app)}", *lines]))
    for note in app.notes:
        say(note)


def large_files(files: Files) -> bool:
    """Name those that some hosts would refuse, and tell whether there are any."""
    sizes = {name: path.stat().st_size / 2**20 for name, path in files.items()}
    large = [name for name, size in sizes.items() if size > _LARGE_MIB]
    for name in large:
        say(
            f"{name} has {sizes[name]:.1f} MiB, and some hosts, such as Cloudflare Pages, take no "
            f"file over {_LARGE_MIB} MiB"
        )
    return bool(large)
