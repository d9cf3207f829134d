// A 1080p camera, streamed to Python in a worker or on the page.
import { live, PythonWorker } from "./pixlift/client.js";
import { loadPyodide } from "./pixlift/pyodide/pyodide.mjs";

const wanted = { width: 1920, height: 1080, frameRate: 60 };
const stream = await navigator.mediaDevices.getUserMedia({ video: wanted });
const video = Object.assign(document.createElement("video"), { srcObject: stream, muted: true });
await video.play();
const canvas = document.body.appendChild(document.createElement("canvas"));

async function startPython() {
  if (location.search === "?worker") {
    const python = await PythonWorker.start({ script: "app.py" });
    return (...rest) =>
      python.call("watch", [live(video), canvas, ...rest], { transfer: [canvas] });
  }
  const pyodide = await loadPyodide({ packages: ["pixlift"] });
  pyodide.FS.writeFile("app.py", await (await fetch("app.py")).text());
  const { watch } = pyodide.pyimport("app");
  return async (...rest) =>
    (await watch(video, canvas, ...rest)).toJs({ dict_converter: Object.fromEntries });
}
const watch = await startPython();

/** The rate, and the median time from the camera's capture of a frame to the end of its work. */
async function loop(count, draws) {
  const captured = new Map();
  let request;
  const note = (_, { mediaTime, captureTime }) => {
    captured.set(Math.round(mediaTime * 1e6), performance.timeOrigin + captureTime);
    request = video.requestVideoFrameCallback(note);
  };
  request = video.requestVideoFrameCallback(note);
  const { times } = await watch(count, draws);
  video.cancelVideoFrameCallback(request);
  const delays = times.map(([stamp, done]) => done - captured.get(stamp)).filter(Number.isFinite);
  if (delays.length < count / 2) throw new Error(`only ${delays.length} frames were matched`);
  return {
    rate: ((count - 1) * 1000) / (times.at(-1)[1] - times[0][1]),
    delay: delays.sort((a, b) => a - b)[delays.length >> 1],
  };
}

Object.assign(globalThis, { watch, loop });
