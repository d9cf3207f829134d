// The app's files in a worker's file system. Each is fetched when it is first opened, so Python can
// list them and ask their sizes at no cost.

const EIO = 29; // as Emscripten numbers it

/** Python's `open` cannot await, and a worker may block. @param {string} url */
function downloadNow(url) {
  const request = new XMLHttpRequest();
  request.open("GET", url, false);
  request.responseType = "arraybuffer";
  request.send();
  if (request.status !== 200) throw new Error(`HTTP status ${request.status}`);
  const content = new Uint8Array(request.response);
  // Firefox and WebKit may hand over a part, with no error. Content-Length counts compressed bytes.
  const isPlain = !request.getResponseHeader("Content-Encoding");
  if (isPlain && content.length < Number(request.getResponseHeader("Content-Length"))) {
    throw new Error("the download was cut short");
  }
  return content;
}

/** @param {any} FS @param {string} path @param {string} url @param {number} size */
function addRemoteFile(FS, path, url, size) {
  const node = FS.create(path);
  const { node_ops, stream_ops } = node;

  /** Makes it an ordinary file. @param {boolean} needsContent */
  function settle(needsContent) {
    try {
      const content = needsContent ? downloadNow(url) : new Uint8Array();
      const canOwn = true;
      stream_ops.write({ node }, content, 0, content.length, 0, canOwn);
    } catch (error) {
      // Only a number reaches Python, whose OSError names the file. The next `open` tries again.
      console.error(`cannot fetch ${url}: ${Object(error).message}`);
      throw new FS.ErrnoError(EIO);
    }
    Object.assign(node, { node_ops, stream_ops });
  }

  node.node_ops = {
    ...node_ops,
    getattr: () => ({ ...node_ops.getattr(node), size }),
    /** @param {unknown} _node @param {{ size?: number }} changes */
    setattr(_node, changes) {
      if (changes.size !== undefined) settle(changes.size > 0);
      node_ops.setattr(node, changes);
    },
  };
  node.stream_ops = {
    /** @param {{ fd: number, stream_ops: unknown }} stream */
    open(stream) {
      try {
        settle(true);
      } catch (error) {
        FS.closeStream(stream.fd);
        throw error;
      }
      stream.stream_ops = stream_ops;
    },
  };
}

/**
 * @param {any} FS Emscripten's
 * @param {string} folder where the app lies in it
 * @param {string} top the app's URL
 * @param {Record<string, { size: number, version: string }>} index by each file's path in the app
 */
export function addRemoteFiles(FS, folder, top, index) {
  for (const [name, { size, version }] of Object.entries(index)) {
    const path = `${folder}/${name}`;
    const escaped = name.replace(/[%#?\\\s]/g, encodeURIComponent); // the browser escapes the rest
    // This request has no `cache` option, and WebKit ignores max-age=0, so the URL has a version.
    const url = `${top}${escaped}?v=${version}`;
    try {
      FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
      addRemoteFile(FS, path, url, size);
    } catch (error) {
      // One of the worker's `files` is in the way, and comes first.
      if (!(error instanceof FS.ErrnoError)) throw error;
    }
  }
}
