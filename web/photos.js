// The ways to choose a photo: the page's sample, the file picker, and a drop.
import { byId, download } from "./page.js";

/**
 * @typedef {{ path: string, alt: string }} Sample `path` is relative to a page of the gallery
 * @typedef {{ file: File, img: HTMLImageElement, button: string }} Photo `button` is an id
 */

export const COFFEE = { path: "../sample.jpg", alt: "A cup of coffee" };
export const PRINTED_PAGE = { path: "../page.jpg", alt: "A printed page, askew on a desk" };

/**
 * Calls `use` for the sample now, and then for each photo that is chosen.
 * @param {Sample} sample
 * @param {(loading: Promise<Photo>) => void} use
 */
export function choosePhotos(sample, use) {
  /** @param {File} [file] nothing, for the sample */
  function choose(file) {
    if (file) use(load("use-file", file, file.name));
    else use(load("use-sample", download(sample.path), sample.alt));
  }
  byId("use-sample").onclick = () => choose();
  acceptFiles(choose);
  choose();
}

/** @param {string} [id] the button of the source that is on show */
export function markChosen(id) {
  for (const button of document.querySelectorAll("button[id^=use-]")) {
    button.setAttribute("aria-pressed", String(button.id === id));
  }
}

/** @param {(file: File) => void} use */
function acceptFiles(use) {
  const input = /** @type {HTMLInputElement} */ (byId("file"));
  const take = (/** @type {FileList | null | undefined} */ files) => files?.[0] && use(files[0]);
  byId("use-file").onclick = () => input.click();
  input.onchange = () => {
    take(input.files);
    input.value = ""; // so that the same file can be chosen again
  };
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      event.preventDefault();
      document.body.classList.toggle("dropping", type === "dragover");
      if (type === "drop") take(/** @type {DragEvent} */ (event).dataTransfer?.files);
    });
  }
}

/**
 * @param {string} button @param {File | Promise<File>} chosen @param {string} alt
 * @returns {Promise<Photo>}
 */
async function load(button, chosen, alt) {
  const file = await chosen;
  const img = Object.assign(new Image(), { alt, draggable: false, src: URL.createObjectURL(file) });
  try {
    await img.decode();
    return { file, img, button };
  } catch {
    throw new Error(`${file.name} is not an image that this browser can read.`);
  } finally {
    URL.revokeObjectURL(img.src);
  }
}
