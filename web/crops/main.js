// Crops again whenever the source, a box or a setting changes.
import { coalesce } from "../coalesce.js";
import { showPython } from "../code.js";
import { byId, messageOf, report, reportIfSlow, reportRunning, showError } from "../page.js";
import { COFFEE } from "../photos.js";
import { Sources } from "../sources.js";
import { BoxEditor } from "./boxes.js";
import { Canvases, clearCrops, showCrops } from "./panel.js";
import { starters } from "./runners.js";

const FIRST_BOXES = [
  [0.03, 0.27, 0.7, 0.72],
  [0.52, 0.5, 0.85, 0.72],
  [0.2, 0.38, 0.44, 0.54],
  [0.55, 0.1, 0.94, 0.36],
];
/** @type {Record<string, string>} */
const WHERE = { worker: "in a worker", page: "on the page" };

/**
 * Python in one place. `progress` is there while it starts, and `crop` once it has.
 * @typedef {{ canvases: Canvases, progress?: string, crop?: import("./runners.js").Crop }} Place
 * @type {Record<string, Place>}
 */
const places = { worker: { canvases: new Canvases() }, page: { canvases: new Canvases() } };
const settings = /** @type {HTMLFormElement} */ (byId("settings"));
const refresh = coalesce(async () => {
  const status = await cropOnce();
  if (sources.isWaitingForCamera) report("Waiting for the camera");
  else if (status === places[setting("place").value].progress) reportRunning(status);
  else report(status);
});
const editor = new BoxEditor(FIRST_BOXES, refresh);
const sources = new Sources(COFFEE, refresh);
let cropError = "";

/** @param {string} name */
const setting = (name) => /** @type {RadioNodeList} */ (settings.elements.namedItem(name));

/** No crop waits for this, so a download that stalls in one place leaves the other working. */
async function startChosenPlace() {
  const name = setting("place").value;
  const place = places[name];
  if (place.crop || place.progress) return;
  place.progress = "Loading Python";
  try {
    place.crop = await starters[name]((message) => {
      place.progress = message;
      refresh();
    });
  } catch (error) {
    showError(`${messageOf(error)}\nSo Python did not start ${WHERE[name]}.`);
    const working = Object.keys(places).find(
      (other) => other !== name && (places[other].crop || places[other].progress),
    );
    if (working) setting("place").value = working;
  }
  place.progress = undefined;
  refresh();
}

/** Shows the crops, or blanks if there can be none. Returns the status. */
async function cropOnce() {
  const [name, backend, method] = ["place", "backend", "method"].map((key) => setting(key).value);
  const { crop, progress, canvases } = places[name];
  const boxes = [...editor.boxes];
  byId("crops").setAttribute("aria-busy", String(Boolean(progress)));
  if (!crop || !sources.shown) {
    clearCrops(boxes);
    return progress ?? (crop ? "No picture yet" : "Stopped");
  }
  try {
    const [edges, targets] = [boxes.map((box) => box.edges), canvases.of(boxes)];
    const cropping = crop(sources.shown, edges, targets, backend, method);
    showCrops(targets, await reportIfSlow("Running crop() in demo.py", cropping));
    if (byId("error").textContent === cropError) showError();
    return boxes.length ? `${method} on ${backend}, ${WHERE[name]}` : "Add a box to crop";
  } catch (error) {
    clearCrops(boxes);
    cropError = messageOf(error);
    showError(cropError);
    return "Stopped";
  }
}

function applySettings() {
  showError();
  startChosenPlace();
  refresh();
}

settings.onchange = applySettings;
applySettings();
showPython("demo.py");
