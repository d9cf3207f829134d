import { PythonError, PythonWorker } from "./pixlift/client.js";

const picture = /** @type {HTMLCanvasElement} */ (document.getElementById("picture"));
const photo = /** @type {HTMLInputElement} */ (document.getElementById("photo"));
const crops = /** @type {HTMLCanvasElement} */ (document.getElementById("crops"));
const status = /** @type {HTMLElement} */ (document.getElementById("status"));
const context = /** @type {CanvasRenderingContext2D} */ (picture.getContext("2d"));

/**
 * Says what is running and, after some seconds, for how long. Any other status ends that.
 * @param {string} message
 */
function reportRunning(message) {
  if (status.textContent?.startsWith(`${message}, for`)) return;
  const clock = Object.assign(document.createElement("span"), { ariaHidden: "true" });
  const since = Date.now();
  status.replaceChildren(message, clock);
  const timer = setInterval(() => {
    const seconds = Math.round((Date.now() - since) / 1000);
    if (!clock.isConnected) clearInterval(timer);
    else if (seconds >= 3) clock.textContent = `, for ${seconds} s`;
  }, 1000);
}

reportRunning("Loading Python");
const starting = PythonWorker.start({
  script: "app.py",
  onProgress({ stage, message }) {
    if (stage === "ready") status.textContent = message;
    else reportRunning(message);
  },
});

let latest = new AbortController();

/** @param {File} [file] */
async function crop(file) {
  latest.abort(); // so that an earlier photo's answer does not come after this one's
  latest = new AbortController();
  const { signal } = latest;
  try {
    const python = await starting;
    if (file) {
      reportRunning("Running read() in app.py");
      /** @type {ImageData} */
      const pixels = await python.call("read", [file], { signal });
      Object.assign(picture, { width: pixels.width, height: pixels.height });
      context.putImageData(pixels, 0, 0);
    }
    signal.throwIfAborted();
    reportRunning("Running crop() in app.py");
    crops.hidden = false;
    // Python gets `picture` as a Frame. It can draw on `crops`, which is transferred.
    status.textContent = await python.call("crop", [picture, crops], { transfer: [crops], signal });
  } catch (error) {
    if (signal.aborted) return;
    crops.hidden = true;
    status.textContent = error instanceof PythonError ? error.traceback : String(error);
  }
}

for (let ring = 12; ring > 0; ring--) {
  context.fillStyle = `hsl(${ring * 30} 75% 60%)`;
  context.beginPath();
  context.arc(320, 180, ring * 32, 0, 2 * Math.PI);
  context.fill();
}
photo.onchange = () => crop(photo.files?.[0]);
crop();
