// The two places where demo.py can run. Each gives the same function, and is started once.
import { PythonWorker } from "./pixlift/client.js";

/**
 * @typedef {(source: HTMLElement, boxes: number[][], canvases: HTMLCanvasElement[],
 *   backend: string, method: string) => Promise<number[]>} Crop
 */

export const script = fetch("demo.py").then((response) => response.text());

/** @type {Record<string, (report: (message: string) => void) => Promise<Crop>>} */
export const starters = {
  async worker(report) {
    const onProgress = (/** @type {{ message: string }} */ { message }) => report(message);
    const python = await PythonWorker.start({ script: "demo.py", onProgress });
    return (...args) => python.call("crop", args, { transfer: args[2] });
  },

  async page(report) {
    report("Loading Python on the page");
    const { loadPyodide } = await import("./pixlift/pyodide/pyodide.mjs");
    const pyodide = await loadPyodide({ packages: ["pixlift"] });
    const crop = pyodide.runPython(`${await script}\ncrop`);
    return async (...args) => {
      try {
        const result = crop(...args);
        const seconds = result.toJs();
        result.destroy();
        return seconds;
      } catch (error) {
        throw new Error(String(error).trim().split("\n").at(-1)); // the traceback's last line
      }
    };
  },
};
