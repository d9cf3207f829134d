// Finding what the site holds now. A browser may keep the files of entries/ for months, and use
// them with any later site. So they hold as little as can be, and what they expect never changes.

/**
 * What `pixlift build` wrote in site.json, as URLs. Each changes whenever its content does.
 * @typedef {object} Site
 * @property {string} worker the folder that holds the modules of worker/
 * @property {string} loader Pyodide's own pyodide.mjs
 * @property {string} interpreter Pyodide's pyodide.asm.mjs
 * @property {string} [bundle] NumPy and pixlift, for bundle.js
 * @property {string} [onnx] onnxruntime-web
 * @property {string} [webgpu] onnxruntime-web's build for WebGPU
 * @property {string} [video] Mediabunny
 * @property {string} [heic] libheif
 * @property {string} [app] the app's Python files, and a list of its others. This URL stays the same
 */

/** @param {string | URL} root the site's pixlift/ folder @returns {Promise<Site>} */
export async function readSite(root) {
  const url = new URL("site.json", root);
  try {
    const response = await fetch(url, { cache: "no-cache" });
    const { ok, status, headers } = response;
    // `pixlift serve` gives the cause of a failure as text.
    const hasCause = status === 500 && headers.get("Content-Type")?.startsWith("text/plain");
    if (!ok)
      throw new Error(`HTTP status ${status}${hasCause ? `: ${await response.text()}` : ""}`);
    const site = await response.json();
    for (const role in site) site[role] = new URL(site[role], root).href;
    return site;
  } catch (error) {
    throw new Error(`cannot fetch ${url}: ${Object(error).message}`);
  }
}

/** `import()`, with the reason for a failure, which browsers keep for the console. @param {string} url */
export async function importModule(url) {
  try {
    return await import(url);
  } catch (error) {
    const response = await fetch(url, { method: "HEAD" }).catch(() => undefined);
    const type = response?.headers.get("Content-Type") ?? "no type";
    let reason = Object(error).message;
    if (response && !response.ok) reason = `HTTP status ${response.status}`;
    else if (response && !/(java|ecma)script/i.test(type)) {
      reason = `the host serves it as ${type}; have it serve .js and .mjs as text/javascript`;
    }
    throw new Error(`cannot load ${url}: ${reason}`, { cause: error });
  }
}
