"""Making real browser objects from inside a conformance test. It imports on the desktop too."""

import asyncio
from contextlib import contextmanager, suppress

import numpy as np

from pixlift.host.browser.runtime import js, js_text

__all__ = ["js"]

GROW_HEAP = "((m) => m._sbrk(m.HEAPU8.length - (m._sbrk(0) >>> 0) + 65536))(pyodide._module)"


def evaluate(code, *arguments):
    """The value of a JavaScript expression; with arguments, the result of calling it."""
    from pyodide.code import run_js

    value = run_js(f"({code}) // ×")  # not ASCII, and so safe above 2 GB: see js_text
    return value(*arguments) if arguments else value


# Bytes cross as text here, so that the tests do not lean on the code that they test.
def js_bytes(array, kind="Uint8Array"):
    return evaluate(
        f"(hex) => new {kind}(Uint8Array.fromHex(String(hex)).buffer)",
        js_text(array.tobytes().hex()),
    )


def read_bytes(typed, dtype=np.uint8):
    text = evaluate("(a) => new Uint8Array(a.buffer, a.byteOffset, a.byteLength).toHex()", typed)
    return np.frombuffer(bytes.fromhex(text), dtype)


def image_data(rgba):
    return js.ImageData.new(js_bytes(rgba, "Uint8ClampedArray"), rgba.shape[1], rgba.shape[0])


def bytes_of(pixels):
    return read_bytes(pixels.data).reshape(pixels.height, pixels.width, 4)


def painted(rgba, *, element=False):
    """An OffscreenCanvas, or a canvas element, that shows these pixels."""
    canvas = js.document.createElement("canvas") if element else js.OffscreenCanvas.new(1, 1)
    canvas.height, canvas.width = rgba.shape[:2]
    canvas.getContext("2d").putImageData(image_data(rgba), 0, 0)
    return canvas


def shown_on(canvas):
    return bytes_of(canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height))


def opaque(rgba):
    rgba[..., 3] = 255
    return rgba


async def loaded_img(rgba):
    img = js.Image.new()
    img.src = js_text(painted(rgba, element=True).toDataURL())
    await img.decode()
    return img


def stream_of(canvas):
    """A live stream of a canvas, which is touched often enough to keep frames coming."""
    return evaluate(
        """(canvas) => {
          const stream = canvas.captureStream();
          const timer = setInterval(() => {
            if (stream.active) canvas.getContext("2d").drawImage(canvas, 0, 0);
            else clearInterval(timer);
          }, 15);
          return stream;
        }""",
        canvas,
    )


def playing(stream):
    return evaluate(
        """(srcObject) => {
          const video = Object.assign(document.createElement("video"), { srcObject, muted: true });
          video.play().catch(() => {});
          return video;
        }""",
        stream,
    )


def stop(stream):
    evaluate("(stream) => stream.getTracks().forEach((track) => track.stop())", stream)


@contextmanager
def replaced(owner, name, value="undefined"):
    """For a while, set `owner[name]`. Both are expressions; `value` may use the old `original`."""
    restore = evaluate(f"""(() => {{
        const owner = {owner}, saved = Object.getOwnPropertyDescriptor(owner, "{name}");
        const original = saved ? saved.value : owner["{name}"];
        Object.defineProperty(owner, "{name}", {{ value: {value}, configurable: true }});
        return () =>
          saved ? Object.defineProperty(owner, "{name}", saved) : delete owner["{name}"];
    }})()""")
    try:
        yield
    finally:
        restore()


def heap_size():
    return evaluate("pyodide._module.HEAPU8.length")


def grow_heap():
    """Make the heap larger, which detaches every view of it."""
    before = heap_size()
    evaluate(GROW_HEAP)
    assert heap_size() > before


async def until(condition, seconds=60):
    for _ in range(seconds * 100):
        if condition():
            return
        await asyncio.sleep(0.01)
    raise AssertionError("the condition never held")


@contextmanager
def heap_is_full():
    """Leave only room for the interpreter's own small objects: no block of 4 MB is free."""
    ballast, spare = [], np.empty(3 << 19, np.uint8)
    for size in (1 << 28, 1 << 24, 1 << 21):
        with suppress(MemoryError):
            while True:
                ballast.append(np.empty(size, np.uint8))
    del spare
    try:
        yield
    finally:
        ballast.clear()
