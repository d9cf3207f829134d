// Starting Pyodide in the worker, in such a way that every failure is an error and none a hang.
import { importModule, readSite } from "./entries/current.js";
import { loadPyodide, ROOT, revalidate } from "./site.js";

/** @import { PyodideAPI } from "pyodide" */
/** @import { Site } from "./entries/current.js" */

/** @param {string} url */
async function download(url) {
  const response = await fetch(url, { cache: "no-cache" }).catch((error) => {
    throw new Error(`cannot fetch ${url}: ${error.message}`);
  });
  if (!response.ok) throw new Error(`cannot fetch ${url}: HTTP status ${response.status}`);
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

/** @param {Site} site @returns {Promise<PyodideAPI>} */
function startPyodide(site) {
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
        reject(new Error(`cannot load ${ROOT}pyodide/pyodide.asm.wasm: ${error}`));
        throw error;
      }
    };
  });
  // Naming the packages here downloads them while the interpreter starts.
  return Promise.race([loadPyodide(site, { packages: ["pixlift"] }), failure]);
}

/** @param {Site} site */
async function startOnnx({ onnx }) {
  if (onnx) Object.assign(globalThis, { ort: await importModule(onnx) });
}

/**
 * The archive of the app's Python files, and the script's folder in it, if the script is the app's.
 * @param {Site} site
 * @param {string} scriptUrl
 */
async function fetchNeighbours({ app }, scriptUrl) {
  const top = new URL("../", ROOT).href;
  if (!app || !scriptUrl.startsWith(top)) return undefined;
  const folder = decodeURIComponent(new URL("./", scriptUrl).href.slice(top.length));
  return { folder, archive: await download(app) };
}

/** @param {string} scriptUrl */
async function startRuntimes(scriptUrl) {
  const site = await readSite(ROOT);
  // The page's client and this worker would not fit the Python that the site has now.
  if (!import.meta.url.startsWith(site.worker)) {
    throw new Error("the site has changed to another version of pixlift; reload the page");
  }
  const [pyodide, neighbours] = await Promise.all([
    startPyodide(site),
    fetchNeighbours(site, scriptUrl),
    startOnnx(site),
  ]);
  return { pyodide, neighbours };
}

/**
 * @param {{ script: string, scriptUrl: string, files: [string, string][], packages: string[] }} options
 * @param {(progress: import("./client.d.ts").Progress) => void} report
 */
export async function boot({ script, scriptUrl, files, packages }, report) {
  report({ stage: "runtime", fraction: 0.05, message: "Loading Python" });
  revalidate(ROOT, ...packages.filter((entry) => entry.endsWith(".whl")));
  const [{ pyodide, neighbours }, contents] = await Promise.all([
    startRuntimes(scriptUrl),
    Promise.all(files.map(([, url]) => download(url))),
  ]);

  report({ stage: "packages", fraction: 0.7, message: "Loading packages" });
  /** @type {string[]} */
  const errors = [];
  const errorCallback = (/** @type {string} */ line) => errors.push(line);
  // loadPyodide only logs a package that failed, so the app's requirements are asked for again.
  const required = pyodide.lockfile?.packages.pixlift.depends ?? [];
  await pyodide.loadPackage(["pixlift", ...required, ...packages], {
    messageCallback() {},
    errorCallback,
  });
  if (errors.length) throw new Error(errors.join("\n"));

  files.forEach(([path], i) => {
    const target = pyodide.PATH.join(pyodide.FS.cwd(), path);
    pyodide.FS.mkdirTree(pyodide.PATH.dirname(target));
    pyodide.FS.writeFile(target, contents[i]);
  });
  if (neighbours) {
    const path = "/tmp/pixlift-app.zip";
    pyodide.FS.writeFile(path, neighbours.archive);
    pyodide.pyimport("pixlift.worker.folder").unpack(path, neighbours.folder, script);
  }
  report({ stage: "script", fraction: 0.8, message: "Starting the script" });
  return pyodide;
}
