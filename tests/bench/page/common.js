// What the pages that start from a frame's planes have in common.
import { loadPyodide } from "./pixlift/pyodide/pyodide.mjs";

export const [WIDTH, HEIGHT] = [1920, 1080];
export const download = async (name) => new Uint8Array(await (await fetch(name)).arrayBuffer());

const planes = await download("NV12");
const colorSpace = { primaries: "bt709", transfer: "bt709", matrix: "bt709", fullRange: false };

/** A new VideoFrame, as a camera gives, so that no cache helps. */
export const cameraFrame = () =>
  new VideoFrame(planes, {
    format: "NV12",
    codedWidth: WIDTH,
    codedHeight: HEIGHT,
    timestamp: 0,
    colorSpace,
  });

/** Starts Python on this page, and imports one of the files beside it. */
export async function importPython(name) {
  globalThis.pyodide = await loadPyodide({ packages: ["pixlift"] }); // for profiling from the console
  pyodide.FS.writeFile(`${name}.py`, await download(`${name}.py`));
  return pyodide.pyimport(name);
}
