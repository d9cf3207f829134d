// What the demo and the classifier both do with their pages.

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {unknown} [error] nothing, to clear the message */
export function showError(error) {
  byId("error").hidden = !error;
  byId("error").textContent = error instanceof Error ? error.message : String(error ?? "");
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

/** @param {string | Blob} file a URL or a file @param {string} name */
export async function loadPhoto(file, name) {
  const img = Object.assign(new Image(), { alt: name, draggable: false });
  img.src = typeof file === "string" ? file : URL.createObjectURL(file);
  try {
    await img.decode();
    return img;
  } catch {
    throw new Error(`${name} is not an image that this browser can read.`);
  } finally {
    URL.revokeObjectURL(img.src);
  }
}
