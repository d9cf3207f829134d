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

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Joins the lists that `take` gives, until they hold `last`. The driver's timeout ends the wait. */
async function takeUntil(last, take) {
  const taken = await take();
  while (!taken.includes(last)) taken.push(...(await sleep(10).then(take)));
  return taken;
}

Object.assign(globalThis, {
  live,
  PythonError,
  PythonWorker,
  painted,
  playing,
  camera: () => navigator.mediaDevices.getUserMedia({ video: true }),
  sleep,
  takeUntil,
  failure: (promise) =>
    promise.then(
      (value) => ({ unexpected: value }),
      ({ name, message, traceback }) => ({ name, message, traceback }),
    ),
});
