// Loading the Pyodide that the site has now, in a worker or on a page, whatever the browser has kept.

import { ROOT, revalidate } from "./download.js";
import { importModule } from "./entries/current.js";
import { holdThreads } from "./lifetime.js";
import { servicesOf } from "./services.js";

/** @import { PyodideConfig } from "pyodide" */
/** @import { Site } from "./entries/current.js" */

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
  // A page may name another distribution, whose files are not ours to keep fresh.
  if (asked !== indexURL) return (await importModule(site.loader)).loadPyodide(options);

  revalidate(indexURL, `${ROOT}onnx/`);
  const { loadPyodide } = await importModule(site.loader);
  // Not awaited here, so that it downloads beside the wasm.
  const interpreter = importModule(site.interpreter);
  /** @param {unknown} settings */
  const createPyodideModule = async (settings) => (await interpreter).default(settings);
  return loadPyodide({ createPyodideModule, ...options, indexURL });
}
