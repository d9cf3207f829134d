// What the demo and the classifier both do with their pages.

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** Pyodide throws objects that have a message and are no Error. @param {unknown} error */
export const messageOf = (error) => String(Object(error).message ?? error);

/** @param {string} message */
export function report(message) {
  // A screen reader would say it again for each frame.
  if (byId("status").textContent !== message) byId("status").textContent = message;
}

/** @param {unknown} [error] nothing, to clear the message */
export function showError(error) {
  byId("error").hidden = !error;
  byId("error").textContent = messageOf(error ?? "");
}

/**
 * Calls `use` with each file that is chosen or dropped.
 * @param {(file: File) => void} use
 */
export function acceptFiles(use) {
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

/** @param {string} name a file beside the page */
export async function download(name) {
  try {
    const response = await fetch(name);
    if (!response.ok) throw new Error(`HTTP status ${response.status}`);
    return new File([await response.blob()], name.replace(/.*\//, ""));
  } catch (error) {
    throw new Error(`cannot fetch ${name}: ${messageOf(error)}`);
  }
}

/** @param {File} file @param {string} [alt] */
export async function loadPhoto(file, alt = file.name) {
  const img = Object.assign(new Image(), { alt, draggable: false, src: URL.createObjectURL(file) });
  try {
    await img.decode();
    return img;
  } catch {
    throw new Error(`${file.name} is not an image that this browser can read.`);
  } finally {
    URL.revokeObjectURL(img.src);
  }
}
