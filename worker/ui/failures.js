// What went wrong, and what the visitor can do about it.
import { box, button, make, setText } from "./dom.js";

const DOWNLOAD_ADVICE =
  "A download failed. Check your connection, and try again. If this is your site, check that " +
  "the file is published.";
const STOPPED_ADVICE = "Python has stopped, perhaps for lack of memory. Reload the page.";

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
  show(error, { advice = "The app raised an error.", isFatal = false } = {}) {
    const { traceback = "", message = String(error) } = Object(error);
    const hasStopped = message.startsWith("the Python worker stopped");
    if (hasStopped) advice = STOPPED_ADVICE;
    else if (/^cannot (fetch|load http)/.test(message)) advice = DOWNLOAD_ADVICE;
    setText(this.#advice, advice);
    // With none of the app's lines, a traceback adds nothing.
    setText(this.#cause, traceback.includes('File "') ? traceback.trimEnd() : message);
    this.#reload.hidden = !(isFatal || hasStopped);
    this.element.hidden = false;
  }

  clear() {
    this.element.hidden = true;
    this.#advice.textContent = this.#cause.textContent = "";
  }
}
