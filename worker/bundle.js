// NumPy and pixlift, from the one archive that `pixlift build` makes of them. The browser inflates
// it as it comes. Pyodide's loadPackage would unzip in wasm, after the start, and then link all of
// NumPy's extensions, used or not.
import { request } from "./download.js";

/** @typedef {Map<string, Uint8Array>} Files */

const ZIP_HEADER = 0x504b0304;

/** It is a gzip of a zip that compresses nothing. @param {string} url @returns {Promise<Files>} */
export async function fetchBundle(url) {
  const inflated = (await request(url)).body?.pipeThrough(new DecompressionStream("gzip"));
  const zip = await new Response(inflated).arrayBuffer().catch((error) => {
    throw new Error(`cannot fetch ${url}: it was cut short, or is damaged (${error.message})`);
  });
  const [numbers, text, files] = [new DataView(zip), new TextDecoder(), new Map()];
  for (let at = 0; numbers.getUint32(at) === ZIP_HEADER; ) {
    const [size, nameSize] = [numbers.getUint32(at + 18, true), numbers.getUint16(at + 26, true)];
    const start = at + 30 + nameSize + numbers.getUint16(at + 28, true);
    files.set(
      text.decode(new Uint8Array(zip, at + 30, nameSize)),
      new Uint8Array(zip, start, size),
    );
    at = start + size;
  }
  return files;
}

/** @param {import("pyodide").PyodideAPI} pyodide @param {Files} files */
export function installBundle(pyodide, files) {
  const { FS, PATH, loadedPackages } = pyodide;
  const [root] = pyodide.pyimport("site").getsitepackages();
  for (const folder of new Set([...files.keys()].map((path) => PATH.dirname(path))))
    FS.mkdirTree(`${root}/${folder}`);
  for (const [path, content] of files) FS.writeFile(`${root}/${path}`, content, { canOwn: true });
  pyodide.pyimport("sys").path_importer_cache.pop(root, null); // Python has seen it empty
  Object.assign(loadedPackages, { numpy: "default channel", pixlift: "default channel" });
}
