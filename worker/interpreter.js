// Starting Pyodide in the worker: quickly, and so that every failure is an error and none a hang.

import { fetchBundle, installBundle } from "./bundle.js";
import { download, ROOT } from "./download.js";
import { loadPyodide } from "./site.js";

/** @import { Lockfile } from "pyodide" */
/** @import { Site } from "./entries/current.js" */

const FOLDER = `${ROOT}pyodide/`;
const WASM = `${FOLDER}pyodide.asm.wasm`;

/** Call it after `revalidate`, which makes this fetch take the compressed copy. */
export const requestWasm = () => fetch(WASM);

/** @param {Promise<Response>} request */
async function compile(request) {
  try {
    const response = await request;
    if (!response.ok) throw new Error(`HTTP status ${response.status}`);
    return await WebAssembly.compileStreaming(response);
  } catch (error) {
    throw new Error(`cannot load ${WASM}: ${error}`);
  }
}

const isNotNumpy = (/** @type {string} */ name) => name !== "numpy";

/** @param {Site} site @param {Promise<Uint8Array>} lockFile */
async function loadWithPackages(site, lockFile) {
  const starting = lockFile.then((bytes) => {
    /** @type {Lockfile} */
    const lock = JSON.parse(new TextDecoder().decode(bytes));
    // With a bundle, only what the app's requirements-browser.txt brought is still to load.
    const requirements = lock.packages.pixlift.depends.filter(isNotNumpy);
    const packages = site.bundle ? requirements : ["pixlift"];
    // Or a package that depends on NumPy would fetch its wheel, which the bundle holds already.
    for (const row of site.bundle ? Object.values(lock.packages) : [])
      row.depends = row.depends.filter(isNotNumpy);
    return loadPyodide(site, { packages, lockFileContents: lock, packageBaseUrl: FOLDER });
  });
  const [pyodide, files] = await Promise.all([starting, site.bundle && fetchBundle(site.bundle)]);
  if (files) installBundle(pyodide, files);
  return pyodide;
}

/**
 * Everything downloads at once. Pyodide has no option for wasm that is compiled already, so its own
 * request for that gets an empty answer.
 * @param {Promise<Site>} reading
 * @param {Promise<Response>} wasm
 * @returns {Promise<import("pyodide").PyodideAPI>}
 */
export function startPyodide(reading, wasm) {
  // If its wasm fails to load, loadPyodide only logs that, and never settles.
  return new Promise((resolve, fail) => {
    const [compiled, lock] = [compile(wasm), download(`${FOLDER}pyodide-lock.json`)];
    const [{ fetch }, { instantiateStreaming }] = [globalThis, WebAssembly];
    const start = async (/** @type {Site} */ site) => {
      globalThis.fetch = async (resource, options) =>
        String(resource) === WASM ? new Response() : fetch(resource, options);
      WebAssembly.instantiateStreaming = async (_response, imports) => {
        WebAssembly.instantiateStreaming = instantiateStreaming;
        globalThis.fetch = fetch;
        const instance = WebAssembly.instantiate(await compiled, imports);
        instance.catch((error) => fail(new Error(`cannot start ${WASM}: ${error}`)));
        return { module: await compiled, instance: await instance };
      };
      resolve(await loadWithPackages(site, lock));
    };
    Promise.all([compiled, lock, reading.then(start)]).catch(fail);
  });
}
