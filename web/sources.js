// What the stage shows: the camera while it is on, and otherwise the last photo that was chosen.
import { Camera } from "./camera.js";
import { byId, showError } from "./page.js";
import { choosePhotos, markChosen } from "./photos.js";

/** @import { Photo, Sample } from "./photos.js" */

export class Sources {
  /** @type {Photo | undefined} */
  #photo;
  /** @type {Camera | undefined} */
  #camera;
  /** @type {HTMLImageElement | HTMLVideoElement | undefined} */
  shown;
  #choices = 0; // tells a slow photo that a later one was chosen meanwhile
  #onChange;
  #wanted;

  /** @param {Sample} sample @param {() => void} onChange @param {MediaTrackConstraints} camera */
  constructor(sample, onChange, camera = { width: 1280, height: 720 }) {
    this.#wanted = camera;
    this.#onChange = onChange;
    byId("use-camera").onclick = () => this.#toggleCamera();
    choosePhotos(sample, (loading) => this.#usePhoto(loading));
  }

  get showsSample() {
    return this.#photo?.button === "use-sample" && this.shown === this.#photo.img;
  }

  get isWaitingForCamera() {
    return Boolean(this.#camera?.isWaiting);
  }

  /** @param {Promise<Photo>} loading */
  async #usePhoto(loading) {
    const [choice, camera] = [++this.#choices, this.#camera];
    showError();
    try {
      const photo = await loading;
      if (choice !== this.#choices) return;
      this.#photo = photo;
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
    this.#camera = new Camera(this.#wanted, () => this.#update(), onEnd);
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
      markChosen(video ? "use-camera" : this.#photo?.button);
    }
    // A camera's shape changes when a phone is turned.
    const aspect = video
      ? video.videoWidth / video.videoHeight
      : img && img.naturalWidth / img.naturalHeight;
    if (aspect) byId("stage").style.setProperty("--aspect", String(aspect));
    this.#onChange();
  }
}
