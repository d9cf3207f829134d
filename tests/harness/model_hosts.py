"""Where models come from: a static host, and a hub that answers as Hugging Face's does."""

import hashlib
import io
import json
import mimetypes
import re
import secrets
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import quote

import numpy as np
from werkzeug.utils import redirect, send_file
from werkzeug.wrappers import Response

from pixlift.cli.serve import SiteServer
from pixlift.formats.onnx.protobuf import encode_varint
from tests.harness.server import running

MODEL, WEIGHTS = "onnx/model.onnx", "onnx/weights #1.data"
_CONFIGS = {
    "config.json": {"model_type": "vit", "architectures": ["ViTModel"]},
    "preprocessor_config.json": {
        "image_processor_type": "ViTImageProcessor",
        "size": {"height": 4, "width": 4},
        "do_normalize": False,
    },
}
_EXPOSED = (
    "X-Repo-Commit,X-Request-Id,X-Error-Code,X-Error-Message,X-Total-Count,ETag,Link,"
    "Accept-Ranges,Content-Range,X-Linked-Size,X-Linked-ETag"
)
_DAY, _YEAR_2020 = 86_400, 1_577_836_800


def _message(*fields):
    """Protobuf, from pairs of a field's number and an int, a string or bytes."""
    encoded = b""
    for number, value in fields:
        if isinstance(value, int):
            encoded += encode_varint(number << 3) + encode_varint(value)
        else:
            value = value.encode() if isinstance(value, str) else value
            encoded += encode_varint(number << 3 | 2) + encode_varint(len(value)) + value
    return encoded


def _onnx(constant):
    """Each channel's mean, plus a constant of the graph, plus the first float of WEIGHTS."""

    def node(kind, *names):
        return 1, _message(*((1, name) for name in names[:-1]), (2, names[-1]), (4, kind))

    def floats(name):
        return _message((1, name), (2, _message((1, _message((1, 1))))))

    def weight(name, *fields):
        return 5, _message((1, 1), (2, 1), (8, name), *fields)

    place = {"location": WEIGHTS.removeprefix("onnx/"), "length": "4"}
    graph = _message(
        node("GlobalAveragePool", "pixel_values", "mean"),
        node("Add", "mean", "inside", "sum"),
        node("Add", "sum", "outside", "pooler_output"),
        (2, "editions"),
        weight("inside", (9, np.float32(constant).tobytes())),
        weight("outside", *((13, _message((1, k), (2, v))) for k, v in place.items()), (14, 1)),
        (11, floats("pixel_values")),
        (12, floats("pooler_output")),
    )
    return _message((1, 8), (7, graph), (8, _message((2, 17))))


def model_folder(graph, weights, size=4000):
    """The files of a model that answers black with 10 * graph + weights. Its sizes never differ."""
    return {name: json.dumps(config).encode() for name, config in _CONFIGS.items()} | {
        MODEL: _onnx(10 * graph),
        WEIGHTS: np.full(size // 4, weights, "f4").tobytes(),
    }


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


class Asked(NamedTuple):
    method: str
    path: str
    status: int


class _Server(SiteServer):
    """It forbids the browser's HTTP cache, so whatever is not downloaded came from our store."""

    def __init__(self):
        super().__init__(None, 0)
        self.asked = []

    def respond(self, request):
        response = self.answer(request, request.path.lstrip("/"))
        response.headers["Cache-Control"] = "no-store"
        self.asked.append(Asked(request.method, request.path.lstrip("/"), response.status_code))
        return response

    def take_downloads(self):
        """The graphs and weights that were sent since the last call."""
        sent = [one.path for one in self.asked if (one.method, one.status) == ("GET", 200)]
        self.asked.clear()
        return sorted(path for path in sent if path.endswith((".onnx", ".data")))


class StaticHost(_Server):
    """As nginx, it makes a file's ETag of its date and its size, and shows other origins the date."""

    def __init__(self):
        super().__init__()
        self.files, self.dates, self._now = {}, {}, _YEAR_2020
        self.missing = 404  # or 403, "index.html", or "no CORS" for a 404 that a page cannot read
        self.alter = lambda request, response: response

    def put(self, files):
        """Paths or bytes, by name. They all get one new date."""
        self._now += _DAY
        self.files |= files
        self.dates |= dict.fromkeys(files, self._now)

    def answer(self, request, name):
        name += "index.html" * (not name or name.endswith("/"))
        if (file := self.files.get(name)) is not None:
            size = len(file) if isinstance(file, bytes) else file.stat().st_size
            response = send_file(
                io.BytesIO(file) if isinstance(file, bytes) else file,
                request.environ,
                mimetypes.guess_type(name)[0] or "application/octet-stream",
                etag=f"{self.dates[name]:x}-{size:x}",
                last_modified=self.dates[name],
            )
        elif self.missing == "no CORS":
            return Response(status=404)
        elif self.missing == "index.html":
            response = Response("<!doctype html><title>Home</title>", mimetype="text/html")
        else:
            response = Response(status=self.missing)
        response = self.alter(request, response)
        response.headers["Access-Control-Allow-Origin"] = "*"
        return response


class _Bucket(_Server):
    """Where the hub redirects to for a large file. A signature is good for one request."""

    def __init__(self):
        super().__init__()
        self._signed = {}

    def signed_url(self, path, content):
        self._signed[signature := secrets.token_hex(8)] = content
        return f"{self.url}{quote(path)}?Signature={signature}"

    def answer(self, request, name):
        if (content := self._signed.pop(request.args.get("Signature"), None)) is None:
            return Response(status=403)
        tag = hashlib.md5(content).hexdigest()
        response = send_file(io.BytesIO(content), request.environ, "binary/octet-stream", etag=tag)
        response.headers["Access-Control-Allow-Origin"] = "*"
        response.headers["Access-Control-Expose-Headers"] = "*"
        return response


def _refusal(status, code):
    return Response(status=status, headers={"X-Error-Code": code} if code else {})


def _is_large(path):
    return not path.endswith(".json")


def _blob_id(content):
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


def _row(path, content):
    row = {"rfilename": path, "blobId": _blob_id(content), "size": len(content)}
    lfs = {"sha256": hashlib.sha256(content).hexdigest(), "size": len(content), "pointerSize": 130}
    return row | ({"lfs": lfs} if _is_large(path) else {})


class Hub(_Server):
    """It has `owner/name`, and `owner/gated`, whose files need a login."""

    def __init__(self, bucket):
        super().__init__()
        self.bucket, self.take_downloads = bucket, bucket.take_downloads
        self._commits, self._references = {}, {}
        self.lists = True  # if not, its API is over its rate limit
        self.after_request = lambda: None

    def commit(self, files, reference="main"):
        self._commits[commit := secrets.token_hex(20)] = files
        self._references[reference] = commit
        return commit

    def answer(self, request, name):
        response = self._answer(request, name)
        response.headers["Access-Control-Allow-Origin"] = request.headers.get("Origin", "*")
        response.headers["Access-Control-Expose-Headers"] = _EXPOSED
        self.after_request()
        return response

    def _answer(self, request, name):
        listing = re.fullmatch(r"api/models/([^/]+/[^/]+)/revision/(.+)()", name)
        found = listing or re.fullmatch(r"([^/]+/[^/]+)/resolve/(refs/pr/\d+|[^/]+)/(.+)", name)
        if not found:
            return _refusal(404, None)
        repository, revision, path = found.groups()
        commit = self._references.get(revision, revision)
        if listing and not self.lists:
            return _refusal(429, None)
        if repository not in ("owner/name", "owner/gated"):
            return _refusal(401, None)
        if (files := self._commits.get(commit)) is None:
            return _refusal(404, "RevisionNotFound")
        if listing:
            rows = [_row(*file) for file in files.items()]
            body = json.dumps({"id": repository, "sha": commit, "siblings": rows})
            return Response(body, mimetype="application/json")
        if repository == "owner/gated":
            return _refusal(401, "GatedRepo")
        if (content := files.get(path)) is None:
            response = _refusal(404, "EntryNotFound")
        elif _is_large(path):
            response = redirect(self.bucket.signed_url(path, content))
            response.headers["X-Linked-ETag"] = f'"{hashlib.sha256(content).hexdigest()}"'
            response.headers["X-Linked-Size"] = len(content)
        else:
            response = Response(content, headers={"ETag": f'"{_blob_id(content)}"'})
        response.headers["X-Repo-Commit"] = commit
        return response


@contextmanager
def running_hub():
    with running(_Bucket()) as bucket, running(Hub(bucket)) as hub:
        yield hub
