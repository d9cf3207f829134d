// What every page of the gallery does: it finds its elements, fetches files, and says how things go.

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
