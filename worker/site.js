// Loading the Pyodide that the site has now, in a worker or on a page, whatever the browser has kept.
import { importModule } from "./entries/current.js";
import { endWithPage } from "./lifetime.js";
import { servicesOf } from "./services.js";

/** @import { PyodideConfig } from "pyodide" */
/** @import { Site } from "./entries/current.js" */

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

/** @type {Worker[]} */
const threads = [];

/**
 * While onnxruntime-web waits for its threads to start, only they refer to it, and only it to them.
 * Firefox may collect them all, and the model then never loads.
 */
export function holdThreads() {
  if (!crossOriginIsolated) return;
  globalThis.Worker = new Proxy(Worker, {
    construct(target, given, subclass) {
      const worker = Reflect.construct(target, given, subclass);
      if (given[1]?.name?.startsWith("em-pthread")) {
        threads.push(worker);
        endWithPage(() => worker.terminate());
      }
      return worker;
    },
  });
}

/**
 * @param {Site} site
 * @param {PyodideConfig} [options]
 * @returns {Promise<import("pyodide").PyodideAPI>}
 */
export async function loadPyodide(site, options = {}) {
  if (site.onnx) holdThreads();
  const pyodide = await startInterpreter(site, options);
  pyodide.registerJsModule("pixlift_site", servicesOf(site));
  return pyodide;
}

/** @param {Site} site @param {PyodideConfig} options */
async function startInterpreter(site, options) {
  const indexURL = `${ROOT}pyodide/`;
  const asked = new URL(options.indexURL || indexURL, location.href).href.replace(/\/?$/, "/");
  if (asked !== indexURL) return (await importModule(site.loader)).loadPyodide(options);

  revalidate(indexURL, `${ROOT}onnx/`);
  const { loadPyodide } = await importModule(site.loader);
  // Not awaited here, so that it downloads beside the wasm.
  const interpreter = importModule(site.interpreter);
  /** @param {unknown} settings */
  const createPyodideModule = async (settings) => (await interpreter).default(settings);
  return loadPyodide({ createPyodideModule, ...options, indexURL });
}
