"""`pixlift init`, `pixlift serve`, `pixlift build` and `pixlift export`."""

import argparse
import shlex
import signal
import tempfile
from pathlib import Path

from pixlift._version import __version__
from pixlift.cli import CommandError, pages, say
from pixlift.cli.app import init
from pixlift.cli.checks import report_large_files
from pixlift.cli.contents import Contents
from pixlift.cli.extras import EXTRAS
from pixlift.cli.live import AppServer
from pixlift.cli.site import site_lock, write_site


def _init(arguments: argparse.Namespace) -> None:
    if arguments.app.suffix == ".py":
        raise CommandError(
            f"init takes the folder for a new app.py, and {arguments.app} names a file"
        )
    init(arguments.app, html=arguments.html)
    print(f"Made {arguments.app}. Next: pixlift serve {shlex.quote(str(arguments.app))}")


def _app_folder(text: str) -> Path:
    path = Path(text)
    if path.suffix != ".py" or path.is_dir():
        return path
    if not path.is_file():
        raise argparse.ArgumentTypeError(f"there is no {path}")
    # Or else the site would show the page of the app.py beside it.
    if path.name != pages.SCRIPT and pages.imports_ui(path):
        raise argparse.ArgumentTypeError(
            f"a page is made only from a file named {pages.SCRIPT}. Move {path} to "
            f"{path.with_suffix('') / pages.SCRIPT}, with the files that it needs"
        )
    return path.parent


def _extras(arguments: argparse.Namespace) -> set[str]:
    extras = {name for name in EXTRAS if getattr(arguments, name)}
    return extras if "onnx" in extras else extras - {"webgpu"}


def _serve(arguments: argparse.Namespace) -> None:
    contents = Contents(arguments.app, arguments.pyodide, _extras(arguments))
    _, unmet = contents.refresh()
    if unmet:
        say(f"error: {unmet}")
    with AppServer(contents, arguments.port, arguments.isolate) as server:
        print(f"Serving {arguments.app} at {server.url} (Ctrl+C stops it)", flush=True)
        server.serve_forever()


def _build(arguments: argparse.Namespace) -> None:
    if arguments.out.resolve() == arguments.app.resolve():
        raise CommandError("--out is the app itself; name another folder")
    # The lock is over the listing too, as the site may lie inside the app.
    with site_lock(arguments.out), tempfile.TemporaryDirectory() as scratch:
        contents = Contents(arguments.app, arguments.pyodide, _extras(arguments))
        files = contents.files(arguments.isolate, Path(scratch))
        write_site(files, arguments.out)
        has_large_files = report_large_files(files)
        megabytes = sum(path.stat().st_size for path in files.values()) / 1e6
    host = "The host must take large files" if has_large_files else "Any static host will do"
    print(f"Built {arguments.out}: {len(files)} files, {megabytes:.1f} MB. {host}.")


def _export(arguments: argparse.Namespace) -> None:
    from pixlift.cli.export import export

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it too leaves nothing
    export(arguments.model, arguments.out, arguments.task, arguments.precision, arguments.check)


def _describe_export(command: argparse.ArgumentParser) -> None:
    command.set_defaults(action=_export)
    command.add_argument(
        "model", metavar="NAME_OR_FOLDER", help="of transformers or timm, as microsoft/resnet-50"
    )
    command.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="the folder to fill"
    )
    command.add_argument("--task", help="as for pipeline; by default, the checkpoint's own")
    command.add_argument(
        "--precision",
        nargs="+",
        action="extend",
        choices=("fp32", "fp16", "int8"),
        help="by default, fp32 and each other that passes its check and is likely to be faster",
    )
    command.add_argument(
        "--check",
        nargs="+",
        action="extend",
        type=Path,
        default=[],
        metavar="PHOTO",
        help="compare with PyTorch on these photos too",
    )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="pixlift", description="From a Python file to a web app.")
    parser.add_argument("--version", action="version", version=f"pixlift {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    start = commands.add_parser("init", help="start a small working app")
    serve = commands.add_parser("serve", help="serve an app on localhost while you edit it")
    build = commands.add_parser("build", help="write an app as a self-contained static site")
    _describe_export(commands.add_parser("export", help="write a model as pipeline loads it"))
    for command, function in ((start, _init), (serve, _serve), (build, _build)):
        command.set_defaults(action=function)
    start.add_argument("app", type=Path, metavar="APP", help="the app's folder")
    start.add_argument(
        "--html", action="store_true", help="give it HTML and JavaScript of its own, to edit"
    )
    serve.add_argument("--port", type=int, default=8000, help="8000 by default; 0 finds a free one")
    build.add_argument("--out", type=Path, required=True, metavar="DIR", help="the site's folder")
    for command in (serve, build):
        command.add_argument(
            "app", type=_app_folder, metavar="APP", help="the app's folder, or its app.py"
        )
        command.epilog = "PIXLIFT_PYODIDE_MIRROR may name a mirror of Pyodide's packages."
        command.add_argument(
            "--pyodide", type=Path, metavar="DIR", help="use this distribution, with its packages"
        )
        command.add_argument(
            "--isolate", action="store_true", help="set the two headers that threads need"
        )
        for name, extra in EXTRAS.items():
            command.add_argument(
                f"--{name}",
                action=argparse.BooleanOptionalAction,
                default=extra.by_default,
                help=extra.help,
            )
    return parser


def main(argv: list[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        arguments.action(arguments)
    except (CommandError, OSError) as error:
        say(f"error: {error}")
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
