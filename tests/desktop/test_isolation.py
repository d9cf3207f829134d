"""Isolation: the headers that `serve` sends, and the file that `build` writes."""

import http.client
import re
import subprocess
import sys

import pytest

from tests.harness.folders import build, write

OPENER = "  Cross-Origin-Opener-Policy: same-origin\n"
EMBEDDER = "  Cross-Origin-Embedder-Policy: require-corp\n"


@pytest.mark.parametrize("flags", [[], ["--isolate"]])
def test_serve_sends_the_headers_with_every_response_or_with_none(app, flags):
    write(app / "sub/index.html")
    command = [sys.executable, "-m", "pixlift.cli", "serve", "app", "--port", "0", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = int(re.search(r"localhost:(\d+)", server.stdout.readline())[1])
            for path, headers, status in (
                ("/", {}, 200),
                ("/pixlift/client.js", {"Range": "bytes=0-1"}, 206),
                ("/app.py", {"If-None-Match": "*"}, 304),
                ("/sub", {}, 302),
                ("/absent", {}, 404),
            ):
                connection = http.client.HTTPConnection("localhost", port)
                connection.request("GET", path, headers=headers)
                with connection.getresponse() as response:
                    sent = [f"  {n}: {v}\n" for n, v in response.getheaders() if "Origin" in n]
                    assert (response.status, sent) == (status, [OPENER, EMBEDDER] * len(flags))
        finally:
            server.terminate()


@pytest.mark.parametrize(
    ("own", "expected"),
    [
        (None, f"/*\n{OPENER}{EMBEDDER}"),
        ("# é\n/a/*\n  X-A: 1", f"# é\n/a/*\n  X-A: 1\n/*\n{OPENER}{EMBEDDER}"),
        ("/*\n  X-A: 1\n/b\n  X-B: 2\n", f"/*\n{OPENER}{EMBEDDER}  X-A: 1\n/b\n  X-B: 2\n"),
        (f"/*\n{EMBEDDER.lower()}", f"/*\n{OPENER}{EMBEDDER.lower()}"),
        (f"/*\n{EMBEDDER}{OPENER}", f"/*\n{EMBEDDER}{OPENER}"),
    ],
)
def test_build_adds_to_the_apps_own_rules(app, tmp_path, own, expected):
    written = tmp_path / "site/_headers"
    if own:
        write(app / "_headers", own)
    assert build("--isolate") == 0
    assert written.read_text() == expected
    assert build() == 0
    assert (written.read_text() if written.exists() else None) == own


@pytest.mark.parametrize("own", ["/*\n Cross-Origin-Opener-Policy: unsafe-none", f"/a\n{OPENER}"])
def test_a_rule_that_conflicts_is_named(app, own, capsys):
    write(app / "_headers", own)
    assert build("--isolate") == 1
    assert "_headers sets Cross-Origin-Opener-Policy" in capsys.readouterr().err
