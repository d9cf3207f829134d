// Straightens the page again whenever the picture or a corner changes, and saves it.
import { coalesce } from "../coalesce.js";
import { showPython } from "../code.js";
import {
  byId,
  messageOf,
  onProgress,
  report,
  reportIfSlow,
  reportRunning,
  showError,
} from "../page.js";
import { PRINTED_PAGE } from "../photos.js";
import { PythonWorker } from "../pixlift/client.js";
import { Sources } from "../sources.js";
import { CornerEditor } from "./corners.js";

const SAMPLE_CORNERS = [
  [0.22, 0.1633],
  [0.645, 0.07],
  [0.81, 0.8067],
  [0.28, 0.94],
];
const FIRST_CORNERS = [
  [0.1, 0.1],
  [0.9, 0.1],
  [0.9, 0.9],
  [0.1, 0.9],
];
const REAR_CAMERA = { width: 1920, height: 1080, facingMode: "environment" };
const FILE_NAMES = { png: "page.png", jpeg: "page.jpg" };

/** @type {PythonWorker | undefined} */
let python;
/** @type {HTMLImageElement | HTMLVideoElement | undefined} the one that the corners are for */
let picture;
let isTaken = false; // whether Python has what the picture shows now
let previewError = "";
/** @type {WeakMap<object, import("./corners.js").Outline>} by what `subject` has been */
const outlines = new WeakMap();
/** @type {object | undefined} the sample, the camera or a photo's img. The first two get new elements */
let subject;

/** @param {boolean} isFound */
function showPage(isFound) {
  byId("page").hidden = !isFound;
  for (const kind in FILE_NAMES) byId(`save-${kind}`).toggleAttribute("disabled", !isFound);
}

/** @param {PythonWorker} python @returns {Promise<string>} the status */
async function preview(python) {
  const previewed = picture;
  if (!previewed) return "No picture yet";
  try {
    if (!isTaken) {
      isTaken = true;
      await reportIfSlow("Running take() in app.py", python.call("take", [previewed]));
    }
    const canvas = byId("page");
    const { corners, turns } = editor.outline;
    const drawing = python.call("preview", [corners, canvas, turns], { transfer: [canvas] });
    const isFound = await reportIfSlow("Running preview() in app.py", drawing);
    showPage(Boolean(isFound) && previewed === picture);
    if (byId("error").textContent === previewError) showError();
    return isFound ? "Ready to save" : "These corners enclose no page";
  } catch (error) {
    isTaken = false;
    showPage(false);
    previewError = messageOf(error);
    showError(previewError);
    return "Stopped";
  }
}

const refresh = coalesce(async () => {
  if (!python) return;
  const status = await preview(python);
  report(sources.isWaitingForCamera ? "Waiting for the camera" : status);
});

/** Each picture keeps its corners while another is shown. Choosing the sample twice resets its own. */
function findOutline() {
  const before = subject;
  if (picture instanceof HTMLVideoElement) subject = REAR_CAMERA;
  else subject = sources.showsSample ? PRINTED_PAGE : picture;
  const first = { corners: sources.showsSample ? SAMPLE_CORNERS : FIRST_CORNERS, turns: 0 };
  if (!subject) return first;
  const outline = (subject !== before && outlines.get(subject)) || first;
  outlines.set(subject, outline);
  return outline;
}

function followSource() {
  if (picture !== sources.shown) {
    picture = sources.shown;
    editor.edit(findOutline());
    showPage(false);
    byId("freeze").hidden = !(picture instanceof HTMLVideoElement);
    byId("freeze").setAttribute("aria-pressed", "false");
  }
  isTaken = false;
  refresh();
}

/** A camera in the hand moves too much to place corners on. */
async function toggleFreeze() {
  const video = /** @type {HTMLVideoElement} */ (picture);
  byId("freeze").setAttribute("aria-pressed", String(!video.paused));
  if (video.paused) await video.play();
  else video.pause();
  followSource();
}

/** @param {string} kind @param {string} name */
async function save(kind, name) {
  showError();
  reportRunning("Saving");
  try {
    const { corners, turns } = editor.outline;
    const bytes = /** @type {BlobPart} */ (await python?.call("save", [corners, kind, turns]));
    const href = URL.createObjectURL(new Blob([bytes], { type: `image/${kind}` }));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000); // Safari asks first, and fetches it then
    report(`Saved ${name}`);
  } catch (error) {
    showError(`${name} was not saved: ${messageOf(error)}`);
    report("Not saved");
  }
}

const editor = new CornerEditor(refresh);
const sources = new Sources(PRINTED_PAGE, followSource, REAR_CAMERA);
byId("turn").onclick = () => editor.turn();
byId("freeze").onclick = toggleFreeze;
for (const [kind, name] of Object.entries(FILE_NAMES)) {
  byId(`save-${kind}`).onclick = () => save(kind, name);
}
showPython("app.py");
try {
  python = await PythonWorker.start({ script: "app.py", onProgress });
  refresh();
} catch (error) {
  showError(error);
  report("Stopped");
}
