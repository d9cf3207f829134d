// Starting Pyodide in the worker, in such a way that every failure is an error and none a hang.
import { hasOnnx } from "./site.js";

/** @import { PyodideAPI } from "pyodide" */

/** @param {string} url */
async function download(url) {
  const response = await fetch(url).catch((error) => {
    throw new Error(`cannot fetch ${url}: ${error.message}`);
  });
  if (!response.ok) throw new Error(`cannot fetch ${url}: HTTP status ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}

/** @returns {Promise<PyodideAPI>} */
async function startPyodide() {
  const indexURL = new URL("./pyodide/", import.meta.url).href;
  const { loadPyodide } = await import(`${indexURL}pyodide.mjs`);
  const { instantiateStreaming } = WebAssembly;
  // If its wasm fails to load, loadPyodide only logs that, and never settles.
  const failure = new Promise((_, reject) => {
    WebAssembly.instantiateStreaming = async (source, imports) => {
      WebAssembly.instantiateStreaming = instantiateStreaming;
      try {
        const { ok, status, body } = await source;
        if (!ok) throw new Error(`HTTP status ${status}`);
        // Not every static host knows the type that streaming insists on.
        const typed = new Response(body, { headers: { "Content-Type": "application/wasm" } });
        return await instantiateStreaming(typed, imports);
      } catch (error) {
        reject(new Error(`cannot load ${indexURL}pyodide.asm.wasm: ${error}`));
        throw error;
      }
    };
  });
  // Naming the packages here downloads them while the interpreter starts.
  return Promise.race([loadPyodide({ indexURL, packages: ["pixlift"] }), failure]);
}

async function startOnnx() {
  const ort = await import(new URL("./onnx/ort.wasm.bundle.min.mjs", import.meta.url).href);
  Object.assign(globalThis, { ort });
}

/**
 * @param {{ files: [string, string][], packages: string[] }} options
 * @param {(progress: import("./client.d.ts").Progress) => void} report
 */
export async function boot({ files, packages }, report) {
  report({ stage: "runtime", fraction: 0.05, message: "Loading Python" });
  const [pyodide, contents] = await Promise.all([
    startPyodide(),
    Promise.all(files.map(([, url]) => download(url))),
    hasOnnx && startOnnx(),
  ]);

  report({ stage: "packages", fraction: 0.7, message: "Loading packages" });
  /** @type {string[]} */
  const errors = [];
  const errorCallback = (/** @type {string} */ line) => errors.push(line);
  await pyodide.loadPackage(["pixlift", ...packages], { messageCallback() {}, errorCallback });
  if (errors.length) throw new Error(errors.join("\n"));

  files.forEach(([path], i) => {
    const target = pyodide.PATH.join(pyodide.FS.cwd(), path);
    pyodide.FS.mkdirTree(pyodide.PATH.dirname(target));
    pyodide.FS.writeFile(target, contents[i]);
  });
  report({ stage: "script", fraction: 0.8, message: "Starting the script" });
  return pyodide;
}
