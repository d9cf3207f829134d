// The two places where demo.py can run. Each gives the same function.

import { download, messageOf } from "../page.js";
import { PythonWorker } from "../pixlift/client.js";
import { loadPython } from "../python.js";

/**
 * @typedef {(source: HTMLElement, boxes: number[][], canvases: HTMLCanvasElement[],
 *   backend: string, method: string) => Promise<number[]>} Crop
 */

/** Runs Python, and keeps only the last line of a traceback. @param {() => any} run */
function plainly(run) {
  try {
    return run();
  } catch (error) {
    throw new Error(messageOf(error).trim().split("\n").at(-1));
  }
}

/** @type {Record<string, (report: (message: string) => void) => Promise<Crop>>} */
export const starters = {
  async worker(report) {
    const onProgress = (/** @type {{ message: string }} */ { message }) => report(message);
    const python = await PythonWorker.start({ script: "demo.py", onProgress });
    return (...args) => python.call("crop", args, { transfer: args[2] });
  },

  async page(report) {
    report("Loading Python on the page");
    const script = await (await download("demo.py")).text();
    const pyodide = await loadPython();
    const crop = plainly(() => pyodide.runPython(`${script}\ncrop`));
    return async (...args) => {
      const result = plainly(() => crop(...args));
      const seconds = result.toJs();
      result.destroy();
      return seconds;
    };
  },
};
