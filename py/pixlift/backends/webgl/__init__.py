"""The WebGL backend. What it cannot do as accurately as it promises passes to wasm."""

from pixlift.backends.webgl.backend import Backend


def start(*, packed: bool = True, debug: bool = False) -> Backend:
    return Backend(packed=packed, debug=debug)
