// The worker's start: Python, the runtimes and packages that the app needs, and its files.
import { download, ROOT, revalidate } from "./download.js";
import { readSite } from "./entries/current.js";
import { requestWasm, startPyodide } from "./interpreter.js";

/** @import { Site } from "./entries/current.js" */

const TOP = new URL("../", ROOT).href;

/**
 * The archive of the app's Python files, and the script's folder in it, if the script is the app's.
 * @param {Site} site
 * @param {string} scriptUrl
 */
async function fetchApp({ app }, scriptUrl) {
  if (!app || !scriptUrl.startsWith(TOP)) return undefined;
  const folder = decodeURIComponent(new URL("./", scriptUrl).href.slice(TOP.length));
  return { folder, archive: await download(app) };
}

/** @param {Promise<Response>} wasm */
async function readOurSite(wasm) {
  const site = await readSite(ROOT);
  // The page's client and this worker would not fit the Python that the site has now.
  if (!import.meta.url.startsWith(site.worker)) {
    // The error ends this worker. Chromium throws a file out of its cache if the request that asks
    // whether it has changed is cut off, and the reload would then download it again.
    await Promise.allSettled([wasm]);
    throw new Error("the site has changed to another version of pixlift; reload the page");
  }
  return site;
}

/**
 * @param {{ script: string, scriptUrl: string, files: [string, string][], packages: string[] }} options
 * @param {(progress: import("./client.d.ts").Progress) => void} report
 */
export async function boot({ script, scriptUrl, files, packages }, report) {
  report({ stage: "runtime", fraction: 0.05, message: "Loading Python" });
  revalidate(ROOT, ...packages.filter((entry) => entry.endsWith(".whl")));
  const wasm = requestWasm();
  const reading = readOurSite(wasm);
  const [pyodide, app, contents, { addRemoteFiles }] = await Promise.all([
    startPyodide(reading, wasm),
    reading.then((site) => fetchApp(site, scriptUrl)),
    Promise.all(files.map(([, url]) => download(url))),
    import("./remote_files.js"), // only now, so that Python's download does not wait for it
  ]);

  report({ stage: "packages", fraction: 0.7, message: "Loading packages" });
  /** @type {string[]} */
  const errors = [];
  const errorCallback = (/** @type {string} */ line) => errors.push(line);
  // loadPyodide only logs a package that failed, so the app's requirements are asked for again.
  const required = pyodide.lockfile.packages.pixlift.depends;
  const missing = ["pixlift", ...required, ...packages].filter(
    (name) => !Object.hasOwn(pyodide.loadedPackages, name),
  );
  if (missing.length) await pyodide.loadPackage(missing, { messageCallback() {}, errorCallback });
  if (errors.length) throw new Error(errors.join("\n"));

  // Imports make many objects and no garbage, so the collector need not scan them, now or later.
  const gc = pyodide.pyimport("gc");
  gc.disable();
  pyodide.pyimport("pixlift.worker.calls");
  gc.freeze();
  gc.enable();

  // The app's folders lie as they do on the desktop, and the script's is the working directory.
  const { FS, PATH } = pyodide;
  const home = FS.cwd();
  const folder = PATH.join(home, app?.folder ?? "");
  FS.mkdirTree(folder);
  FS.chdir(folder);
  files.forEach(([path], i) => {
    const target = PATH.join(folder, path);
    FS.mkdirTree(PATH.dirname(target));
    FS.writeFile(target, contents[i]);
  });
  if (app) {
    const path = "/tmp/pixlift-app.zip";
    FS.writeFile(path, app.archive);
    const index = pyodide.pyimport("pixlift.worker.folder").unpack(path, home, script);
    addRemoteFiles(FS, home, TOP, JSON.parse(index));
  }
  report({ stage: "script", fraction: 0.8, message: "Starting the script" });
  return pyodide;
}
