// What went wrong, and what the visitor can do about it.
import { box, button, make, setText } from "./dom.js";

const DOWNLOAD_ADVICE = "A download failed. Check your connection, and try again.";
const MISSING_ADVICE = "The site lacks a file. If it is your site, put that file beside app.py.";
const MODEL_ADVICE = "To make a model's folder, run: pixlift export MODEL --out FOLDER";
const STOPPED_ADVICE = "Python has stopped, perhaps for lack of memory. Reload the page.";

/** If a file of the site did not arrive. @param {string | undefined} type Python's @param {string} message */
function adviceOnFile(type, message) {
  if (type === "FileNotFoundError" || message.includes("HTTP status 404")) {
    const isModel = /config\.json|\.onnx/.test(message);
    return isModel ? `${MISSING_ADVICE} ${MODEL_ADVICE}` : MISSING_ADVICE;
  }
  return /(^|: )cannot (fetch|load http)/.test(message) ? DOWNLOAD_ADVICE : undefined;
}

export class Failure {
  #advice = make("p");
  #cause = make("pre");
  #reload = button("Reload", () => location.reload());
  element = box("error", this.#advice, this.#cause, this.#reload);

  constructor() {
    Object.assign(this.element, { role: "alert", hidden: true });
  }

  /**
   * @param {unknown} error
   * @param {{ advice?: string, isFatal?: boolean }} [options]
   */
  show(error, { advice, isFatal = false } = {}) {
    const { type, traceback = "", message = String(error) } = Object(error);
    const hasStopped = !isFatal && message.startsWith("the Python worker stopped");
    const usual = adviceOnFile(type, message) ?? advice ?? "The app raised an error.";
    setText(this.#advice, hasStopped ? STOPPED_ADVICE : usual);
    // With none of the app's lines, a traceback adds nothing.
    setText(this.#cause, traceback.includes('File "') ? traceback.trimEnd() : message);
    this.#reload.hidden = !(isFatal || hasStopped);
    this.element.hidden = false;
    // Not for the app's own errors, which may come while a slider is being dragged.
    if (advice) this.element.scrollIntoView({ block: "nearest" });
  }

  clear() {
    this.element.hidden = true;
    this.#advice.textContent = this.#cause.textContent = "";
  }
}
