// A site's pixlift/pyodide/pyodide.mjs. It loads the Pyodide that the site has now: see current.js.
import { importModule, readSite } from "../current.js";
// @ts-expect-error: only a site has it
import { version as cachedVersion } from "./pyodide.stock.mjs";

/** @type {string} Pyodide's version. It may be a cached one until Pyodide has loaded. */
export let version = cachedVersion;

/** @type {typeof import("pyodide").loadPyodide} */
export async function loadPyodide(options) {
  const site = await readSite(new URL("../", import.meta.url));
  const pyodide = await (await importModule(`${site.worker}site.js`)).loadPyodide(site, options);
  version = pyodide.version;
  return pyodide;
}
