// What the stage shows: the camera while it is on, and otherwise the last photo that was chosen.
import { Camera } from "./camera.js";
import { acceptFiles, byId, download, loadPhoto, showError } from "./page.js";

export class Sources {
  /** @type {{ img: HTMLImageElement, button: string } | undefined} */
  #photo;
  /** @type {Camera | undefined} */
  #camera;
  /** @type {HTMLImageElement | HTMLVideoElement | undefined} */
  shown;
  #choices = 0; // tells a slow photo that a later one was chosen meanwhile
  #onChange;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
    const useSample = () => this.#usePhoto("use-sample", download("sample.jpg"), "A cup of coffee");
    byId("use-sample").onclick = useSample;
    byId("use-camera").onclick = () => this.#toggleCamera();
    acceptFiles((file) => this.#usePhoto("use-file", file));
    useSample();
  }

  get isWaitingForCamera() {
    return Boolean(this.#camera?.isWaiting);
  }

  /** @param {string} button @param {File | Promise<File>} file @param {string} [description] */
  async #usePhoto(button, file, description) {
    const [choice, camera] = [++this.#choices, this.#camera];
    showError();
    try {
      const img = await loadPhoto(await file, description);
      if (choice !== this.#choices) return;
      this.#photo = { img, button };
      if (camera === this.#camera) this.#stopCamera();
      else this.#update(); // a camera that was chosen later stays on
    } catch (error) {
      if (choice === this.#choices) showError(error);
    }
  }

  #toggleCamera() {
    showError();
    if (this.#camera) return this.#stopCamera();
    const onEnd = (/** @type {string} */ message) => {
      showError(`${message} The sample and your photos still work.`);
      this.#stopCamera();
    };
    this.#camera = new Camera(() => this.#update(), onEnd);
    this.#update();
  }

  #stopCamera() {
    this.#camera?.stop();
    this.#camera = undefined;
    this.#update();
  }

  #update() {
    const video = this.#camera?.isLive ? this.#camera.video : undefined;
    const img = this.#photo?.img;
    const next = video ?? img;
    if (next !== this.shown) {
      this.shown?.remove();
      this.shown = next;
      if (next) byId("stage").prepend(next);
      const lit = video ? "use-camera" : this.#photo?.button;
      for (const button of document.querySelectorAll(".bar [aria-pressed]")) {
        button.setAttribute("aria-pressed", String(button.id === lit));
      }
    }
    // A camera's shape changes when a phone is turned.
    const aspect = video
      ? video.videoWidth / video.videoHeight
      : img && img.naturalWidth / img.naturalHeight;
    if (aspect) byId("stage").style.setProperty("--aspect", String(aspect));
    this.#onChange();
  }
}
