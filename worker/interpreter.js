// Starting Pyodide in the worker: quickly, and so that every failure is an error and none a hang.

import { fetchBundle, installBundle } from "./bundle.js";
import { download } from "./download.js";
import { loadPyodide, ROOT } from "./site.js";

/** @import { Site } from "./entries/current.js" */

const FOLDER = `${ROOT}pyodide/`;
const WASM = `${FOLDER}pyodide.asm.wasm`;

async function compile() {
  try {
    const { ok, status, body } = await fetch(WASM);
    if (!ok) throw new Error(`HTTP status ${status}`);
    // Not every static host knows the type that streaming insists on.
    const typed = new Response(body, { headers: { "Content-Type": "application/wasm" } });
    return await WebAssembly.compileStreaming(typed);
  } catch (error) {
    throw new Error(`cannot load ${WASM}: ${error}`);
  }
}

/** What the app's requirements-browser.txt brought. @returns {Promise<string[]>} */
async function readRequirements() {
  const lock = JSON.parse(new TextDecoder().decode(await download(`${FOLDER}pyodide-lock.json`)));
  return lock.packages.pixlift.depends.filter((/** @type {string} */ name) => name !== "numpy");
}

/** @param {Site} site @param {Promise<string[]>} requirements */
async function loadWithPackages(site, requirements) {
  if (!site.bundle) return loadPyodide(site, { packages: ["pixlift"] });
  const [pyodide, files] = await Promise.all([
    requirements.then((packages) => loadPyodide(site, { packages })),
    fetchBundle(site.bundle),
  ]);
  installBundle(pyodide, files);
  return pyodide;
}

/**
 * Everything downloads at once. Pyodide has no option for wasm that is compiled already, so its own
 * request for that gets an empty answer.
 * @param {Promise<Site>} reading
 * @returns {Promise<import("pyodide").PyodideAPI>}
 */
export function startPyodide(reading) {
  // If its wasm fails to load, loadPyodide only logs that, and never settles.
  return new Promise((resolve, fail) => {
    const [compiled, requirements] = [compile(), readRequirements()];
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
      resolve(await loadWithPackages(site, requirements));
    };
    Promise.all([compiled, requirements, reading.then(start)]).catch(fail);
  });
}
