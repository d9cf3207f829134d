// Python on the page, in such a way that a failed download is an error that names the file.
// Left to itself, loadPyodide only logs one, and then hangs, exits or goes on without a package.

const RUNTIME = new URL("./pixlift/", import.meta.url).href;

/** @param {string} what @param {unknown} error */
const failure = (what, error) => new Error(`${what}: ${Object(error).message ?? error}`);

/** @param {Response} response */
function requireOk(response) {
  if (!response.ok) throw new Error(`HTTP status ${response.status}`);
  return response;
}

/** Pyodide, with pixlift imported. Start one at a time. */
export async function loadPython() {
  const [{ fetch }, { instantiateStreaming }] = [globalThis, WebAssembly];
  let isLoading = true;
  try {
    return await new Promise((resolve, reject) => {
      /** @param {string} what @returns {(error: unknown) => never} */
      const fail = (what) => (error) => {
        reject(failure(what, error));
        throw error;
      };
      globalThis.fetch = (url, options) => {
        const answer = fetch(url, options);
        if (!isLoading || !String(url).startsWith(RUNTIME)) return answer;
        return answer.then(requireOk).catch(fail(`cannot fetch ${url}`));
      };
      WebAssembly.instantiateStreaming = async (source, imports) => {
        // Not every static host knows the type that streaming insists on.
        const headers = { "Content-Type": "application/wasm" };
        const typed = new Response((await source).body, { headers });
        return instantiateStreaming(typed, imports).catch(fail("cannot load pyodide.asm.wasm"));
      };
      start().then(resolve, (error) => reject(failure("cannot start Python", error)));
    });
  } finally {
    isLoading = false; // fetch stays wrapped, since the site has put its own wrapper around ours
    WebAssembly.instantiateStreaming = instantiateStreaming;
  }
}

async function start() {
  const { loadPyodide } = await import("./pixlift/pyodide/pyodide.mjs");
  const pyodide = await loadPyodide({ packages: ["pixlift"] });
  pyodide.runPython("import pixlift");
  return pyodide;
}
