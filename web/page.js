// What each hand-written page does: it finds its elements, fetches files, and says how things go.

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** Pyodide throws objects that have a message and are no Error. @param {unknown} error */
export function messageOf(error) {
  const { message = error, traceback, type } = Object(error);
  return traceback ? `${type}: ${message}` : String(message);
}

/** @param {string} message */
export function report(message) {
  // A screen reader would say it again for each frame.
  const status = byId("status");
  if (status.textContent !== message || status.children.length) status.textContent = message;
}

const SLOW_SECONDS = 3;

/**
 * Says what is running and, after some seconds, for how long. Any other status ends that.
 * @param {string} message
 * @param {number} [since] when it began
 */
export function reportRunning(message, since = Date.now()) {
  const [text, running] = byId("status").childNodes;
  if (running && text.textContent === message) return;
  // Hidden from a screen reader, which would say it each second.
  const clock = Object.assign(document.createElement("span"), { ariaHidden: "true" });
  byId("status").replaceChildren(message, clock);
  const tick = () => {
    const seconds = Math.round((Date.now() - since) / 1000);
    if (seconds >= SLOW_SECONDS) clock.textContent = `, for ${seconds} s`;
    if (clock.isConnected) setTimeout(tick, 1000);
  };
  tick();
}

/**
 * For work that is usually too quick to mention.
 * @template T @param {string} message @param {Promise<T>} work
 */
export function reportIfSlow(message, work) {
  const timer = setTimeout(reportRunning, SLOW_SECONDS * 1000, message, Date.now());
  return work.finally(() => clearTimeout(timer));
}

/** For `PythonWorker.start`. @param {{ stage: string, message: string }} progress */
export const onProgress = ({ stage, message }) =>
  stage === "ready" ? report(message) : reportRunning(message);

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
