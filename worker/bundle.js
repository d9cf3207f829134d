// NumPy and pixlift, from the one archive that `pixlift build` makes of them. A worker inflates it
// while Python starts. Pyodide's loadPackage would unzip in wasm, after the start, and then link all of
// NumPy's extensions, used or not.

/** @typedef {Map<string, Uint8Array>} Files */

/** @type {Worker | undefined} Held while it works: see `holdThreads` in lifetime.js. */
let worker;

const ZIP_HEADER = 0x504b0304;

/** @param {string} url @returns {Promise<ArrayBuffer>} */
function inflateInWorker(url) {
  const script = new URL("./bundle_worker.js", import.meta.url);
  const started = new Worker(script, { type: "module", name: url });
  worker = started;
  return new Promise((resolve, reject) => {
    started.onmessage = ({ data }) =>
      data.zip ? resolve(data.zip) : reject(new Error(data.failure));
    started.onerror = () => reject(new Error("bundle_worker.js did not load"));
  }).finally(() => worker?.terminate());
}

/** The bundle is a gzip of a zip that compresses nothing. @param {string} url @returns {Promise<Files>} */
export async function fetchBundle(url) {
  const zip = await inflateInWorker(url);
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
  // loadPackage skips what this names, and an extension that it has not linked is linked on import.
  Object.assign(loadedPackages, { numpy: "default channel", pixlift: "default channel" });
}
