// The demo: it crops again whenever the source, a box or a setting changes.
import { COLOURS, editBoxes } from "./boxes.js";
import { acceptFiles, byId, loadPhoto, showError } from "./page.js";
import { script, starters } from "./runners.js";

const boxes = [
  [0.03, 0.27, 0.7, 0.72],
  [0.52, 0.5, 0.85, 0.72],
  [0.2, 0.38, 0.44, 0.54],
  [0.55, 0.1, 0.94, 0.36],
];
const settings = /** @type {HTMLFormElement} */ (byId("settings"));

/** @type {HTMLImageElement | HTMLVideoElement | undefined} */
let source;
let choices = 0; // tells a slow source that a later one was chosen meanwhile
let busy = false;
let stale = false;

/** @type {Record<string, { canvases: HTMLCanvasElement[], crop?: import("./runners.js").Crop }>} */
const places = { worker: { canvases: makeCanvases() }, page: { canvases: makeCanvases() } };

function makeCanvases() {
  return COLOURS.map((colour, i) => {
    const canvas = Object.assign(document.createElement("canvas"), { width: 224, height: 224 });
    canvas.setAttribute("aria-label", `Crop ${i + 1}`);
    canvas.style.setProperty("--colour", colour);
    return canvas;
  });
}

/** @param {string} message */
function report(message) {
  if (byId("status").textContent !== message) byId("status").textContent = message;
}

async function cropOnce() {
  const chosen = new FormData(settings);
  const [place, backend, method] = ["place", "backend", "method"].map((key) =>
    String(chosen.get(key)),
  );
  const here = places[place];
  if (!here.canvases[0].isConnected) byId("crops").replaceChildren(...here.canvases);
  byId("crops").ariaBusy = String(!here.crop);
  try {
    here.crop ??= await starters[place](report);
    if (!source) return;
    const seconds = await here.crop(source, boxes, here.canvases, backend, method);
    document.querySelectorAll("#times dd").forEach((cell, i) => {
      cell.textContent = `${(seconds[i] * 1000).toFixed(1)} ms`;
    });
    report(`${method} on ${backend}, ${place === "page" ? "on the page" : "in a worker"}`);
  } catch (error) {
    report("Stopped");
    showError(error);
  } finally {
    byId("crops").ariaBusy = "false";
  }
}

/** Changes that come during a crop lead to one more crop, and never to a queue. */
async function refresh() {
  stale = true;
  if (busy) return;
  for (busy = true; stale; await cropOnce()) stale = false;
  busy = false;
}

async function openCamera() {
  const video = Object.assign(document.createElement("video"), { muted: true, playsInline: true });
  try {
    video.srcObject = await navigator.mediaDevices.getUserMedia({
      video: { width: 1280, height: 720 },
    });
    await video.play();
    await new Promise((resolve) => video.requestVideoFrameCallback(resolve));
  } catch (error) {
    release(video);
    throw new Error(`The camera did not start (${error}). The sample and your photos still work.`);
  }
  const onFrame = () => {
    if (source === video) refresh();
    if (video.srcObject) video.requestVideoFrameCallback(onFrame);
  };
  onFrame();
  return video;
}

/** @param {typeof source} element */
function release(element) {
  element?.remove();
  if (element instanceof HTMLVideoElement && element.srcObject instanceof MediaStream) {
    for (const track of element.srcObject.getTracks()) track.stop();
    element.srcObject = null;
  }
}

/** @param {string} button @param {Promise<HTMLImageElement | HTMLVideoElement>} opening */
async function use(button, opening) {
  const choice = ++choices;
  showError();
  const next = await opening.catch(showError);
  if (!next) return;
  if (choice !== choices) return release(next);
  release(source);
  source = next;
  const aspect =
    "videoWidth" in next ? next.videoWidth / next.videoHeight : next.width / next.height;
  byId("stage").style.setProperty("--aspect", String(aspect));
  byId("stage").prepend(next);
  for (const other of document.querySelectorAll(".bar button")) {
    other.ariaPressed = String(other.id === button);
  }
  refresh();
}

/** @param {string} code */
function showCode(code) {
  // Splitting on a group puts the matches at the odd places.
  const pieces = code.split(/(pixlift\.\w+|#.*)/).map((textContent, i) => {
    const tag = textContent.startsWith("#") ? "i" : "b";
    return i % 2 ? Object.assign(document.createElement(tag), { textContent }) : textContent;
  });
  byId("code").replaceChildren(...pieces);
}

const useSample = () => use("use-sample", loadPhoto("sample.jpg", "A cup of coffee"));
byId("use-sample").onclick = useSample;
byId("use-camera").onclick = () => use("use-camera", openCamera());
acceptFiles((file) => use("use-file", loadPhoto(file, file.name)));
settings.onchange = () => {
  showError();
  refresh();
};
editBoxes(byId("stage"), boxes, refresh);
script.then(showCode, showError);
useSample();
