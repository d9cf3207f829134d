// Fetching a site's files as they are now, with errors that name the cause.

/** The site's pixlift/ folder. */
export const ROOT = new URL("../", import.meta.url).href;

// The files that a site has under gzip/, where pixlift/cli/runtime.py puts them.
const GZIPPED = [
  "pyodide/pyodide.asm.wasm",
  "onnx/ort-wasm-simd-threaded.wasm",
  "onnx/ort-wasm-simd-threaded.asyncify.wasm",
];

/** A response that inflates as it is read, so that wasm compiles as it arrives. @param {Response} response */
function inflated(response) {
  if (!response.ok) return response;
  // Streaming insists on this type, which not every static host knows.
  const headers = { "Content-Type": "application/wasm" };
  return new Response(response.body?.pipeThrough(new DecompressionStream("gzip")), { headers });
}

/** @type {Set<string>} */
const revalidated = new Set();

/**
 * Has each later fetch of a URL that starts with one of these ask the host whether it has changed,
 * and take a runtime's wasm from its compressed copy. Pyodide and onnxruntime-web call the global
 * fetch, and have no option for either.
 * @param {string[]} prefixes
 */
export function revalidate(...prefixes) {
  if (!revalidated.size) {
    const { fetch } = globalThis;
    globalThis.fetch = (resource, options) => {
      const url = String(resource);
      if (![...revalidated].some((prefix) => url.startsWith(prefix)))
        return fetch(resource, options);
      const wasm = GZIPPED.find((name) => url === ROOT + name);
      const answer = fetch(wasm ? `${ROOT}gzip/${wasm}` : resource, {
        cache: "no-cache",
        ...options,
      });
      return wasm ? answer.then(inflated) : answer;
    };
  }
  for (const prefix of prefixes) revalidated.add(prefix);
}

/** @param {string} url */
export async function request(url) {
  const response = await fetch(url, { cache: "no-cache" }).catch((error) => {
    throw new Error(`cannot fetch ${url}: ${error.message}`);
  });
  if (!response.ok) throw new Error(`cannot fetch ${url}: HTTP status ${response.status}`);
  return response;
}

/** @param {string} url */
export async function download(url) {
  const response = await request(url);
  const cutShort = `cannot fetch ${url}: the download was cut short`;
  const content = await response.arrayBuffer().catch((error) => {
    throw new Error(`${cutShort} (${error.message}); try again`);
  });
  // Firefox and WebKit may hand over a part, with no error. Content-Length counts compressed
  // bytes, and another origin does not show whether they are.
  const { type, headers } = response;
  const isPlain = type === "basic" && !headers.has("Content-Encoding");
  const promised = isPlain ? Number(headers.get("Content-Length")) : 0;
  if (content.byteLength < promised) {
    throw new Error(`${cutShort}, at ${content.byteLength} of ${promised} bytes; try again`);
  }
  return new Uint8Array(content);
}
