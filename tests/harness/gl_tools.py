"""Watching and bending WebGL from the JavaScript side, where the code under test cannot tell."""

import json
from contextlib import ExitStack, contextmanager

from tests.harness.js_tools import evaluate, replaced

KINDS = ("Texture", "Buffer", "Framebuffer", "Program", "Shader", "Query", "Sync")


@contextmanager
def patched(method, code):
    """Replace a method of both WebGL versions. `code` may use the old `original`."""
    with ExitStack() as patches:
        for name in ("WebGLRenderingContext", "WebGL2RenderingContext"):
            if evaluate(f"!!globalThis.{name}?.prototype.{method}"):
                patches.enter_context(replaced(f"{name}.prototype", method, code))
        yield


def hiding_extensions(*names):
    code = f"function (name) {{ return {list(names)}.includes(name) ? null : original.call(this, name); }}"
    return patched("getExtension", code)


@contextmanager
def counting_calls(method):
    """Gives a function that lists the numeric arguments of each call so far."""
    log = f"globalThis.callsOf{method}"
    evaluate(f"{log} = []")
    with patched(
        method,
        f"function (...all) {{ {log}.push(all.filter(Number.isFinite)); return original.apply(this, all); }}",
    ):
        yield lambda: json.loads(evaluate(f"JSON.stringify({log})"))


@contextmanager
def counting_objects():
    """Gives a function that counts, by kind, the GL objects made since and not yet deleted."""
    evaluate(
        f"globalThis.liveObjects = Object.fromEntries({list(KINDS)}.map((kind) => [kind, new Set()]))"
    )
    with ExitStack() as patches:
        for kind in KINDS:
            make = f"function (...all) {{ const made = original.apply(this, all); liveObjects.{kind}.add(made); return made; }}"
            delete = (
                f"function (made) {{ liveObjects.{kind}.delete(made); original.call(this, made); }}"
            )
            patches.enter_context(patched("fenceSync" if kind == "Sync" else f"create{kind}", make))
            patches.enter_context(patched(f"delete{kind}", delete))
        yield lambda: {kind: evaluate(f"liveObjects.{kind}.size") for kind in KINDS}


def lose(context):
    context.gl.getExtension("WEBGL_lose_context").loseContext()
