// The camera and its buttons.
import { button } from "./dom.js";

/** @type {Record<string, string | undefined>} by the error's name */
const ADVICE = {
  NotAllowedError:
    "The camera is not allowed. Allow it for this site, from the icon beside the address, and " +
    "try again.",
  NotFoundError: "No camera was found. Connect one, and try again.",
  InsecureError: "The camera works only on https, or on localhost. Open the page there.",
};
const IN_USE = "The camera is not working. Check that no other app is using it, and try again.";

/**
 * @typedef {object} Listener
 * @property {(stream: MediaStream) => void} onStart
 * @property {() => void} onStop
 * @property {(isOn: boolean) => void} onRecord
 * @property {(error: unknown, advice: string) => void} onFailure
 */

export class Camera {
  #toggle = button("Use the camera", () => (this.#wanted ? this.stop() : this.#start()));
  #switch = button("Switch camera", () => this.#turn(), { hidden: true });
  #record = button("Record", () => this.setRecording(!this.#isRecording), { hidden: true });
  buttons = [this.#toggle, this.#switch, this.#record];
  /** @type {MediaStream | undefined} */
  #stream;
  /** @type {object | undefined} tells an answer of the browser's that it is no longer wanted */
  #wanted;
  #facingMode = "user";
  #isRecording = false;
  #listener;

  /** @param {Listener} listener */
  constructor(listener) {
    this.#listener = listener;
  }

  stop() {
    this.setRecording(false);
    const stream = this.#stream;
    this.#stream = this.#wanted = undefined;
    for (const track of stream?.getTracks() ?? []) track.stop();
    this.#showButtons();
    if (stream) this.#listener.onStop();
  }

  /** @param {boolean} isOn */
  setRecording(isOn) {
    if (isOn === this.#isRecording) return;
    this.#isRecording = isOn;
    this.#record.textContent = isOn ? "Stop recording" : "Record";
    this.#record.classList.toggle("recording", isOn);
    this.#listener.onRecord(isOn);
  }

  /** A phone opens only one camera at a time. The buttons stay, and so does the focus. */
  #turn() {
    this.setRecording(false);
    for (const track of this.#stream?.getTracks() ?? []) track.stop();
    this.#facingMode = this.#facingMode === "user" ? "environment" : "user";
    this.#start();
  }

  async #start() {
    const wanted = { facingMode: this.#facingMode, width: 1280, height: 720 };
    this.#wanted = wanted;
    this.#showButtons();
    try {
      if (!isSecureContext) throw new DOMException(`${origin} is not secure`, "InsecureError");
      const stream = await navigator.mediaDevices.getUserMedia({ video: wanted });
      const [track] = stream.getVideoTracks();
      if (this.#wanted !== wanted) return track.stop();
      track.onended = () => this.#fail(new Error("it was unplugged, taken or blocked"));
      this.#stream = stream;
      this.#showButtons();
      this.#listener.onStart(stream);
    } catch (error) {
      if (this.#wanted === wanted) this.#fail(error);
    }
  }

  /** @param {unknown} error */
  #fail(error) {
    this.stop();
    const advice = ADVICE[Object(error).name] ?? IN_USE;
    this.#listener.onFailure(error, `${advice} Photos and videos still work.`);
  }

  #showButtons() {
    this.#toggle.textContent = this.#wanted ? "Stop the camera" : "Use the camera";
    this.#switch.hidden = this.#record.hidden = !this.#stream;
  }
}
