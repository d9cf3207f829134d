// What tests/apps/test_worker.py's snippets use.
import { live, PythonError, PythonWorker } from "./pixlift/client.js";

function painted(colour, canvas = document.createElement("canvas")) {
  Object.assign(canvas, { width: 32, height: 16 });
  const context = canvas.getContext("2d");
  context.fillStyle = colour;
  context.fillRect(0, 0, 32, 16);
  return canvas;
}

async function playing(srcObject) {
  const video = Object.assign(document.createElement("video"), { srcObject, muted: true });
  await video.play();
  await new Promise((resolve) => video.requestVideoFrameCallback(resolve));
  return video;
}

Object.assign(globalThis, {
  live,
  PythonError,
  PythonWorker,
  painted,
  playing,
  camera: () => navigator.mediaDevices.getUserMedia({ video: true }),
  sleep: (ms) => new Promise((resolve) => setTimeout(resolve, ms)),
  failure: (promise) =>
    promise.then(
      (value) => ({ unexpected: value }),
      ({ name, message, traceback }) => ({ name, message, traceback }),
    ),
});
