// The page's main picture: the result's, or else the photo or the camera as it is.
import { box, make, paint, saveButton } from "./dom.js";
import { Results } from "./results.js";

/** @import { Part } from "./results.js" */
/** @typedef {[number, number] | null} Point */

/** @type {Record<string, [number, number] | undefined>} */
const MOVES = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
  Enter: [0, 0],
  " ": [0, 0],
};
const STEPS_ACROSS = 50;

export class Stage {
  #picture = make("canvas", { className: "picture", role: "img", ariaLabel: "The result" });
  #photo = make("canvas", { className: "photo", role: "img", ariaLabel: "The photo" });
  #camera = make("video", { muted: true, playsInline: true, ariaLabel: "The camera" });
  #marker = make("div", { className: "marker", hidden: true });
  #frame = box("frame", this.#picture, this.#photo, this.#camera, this.#marker);
  /** @type {HTMLCanvasElement | HTMLVideoElement | undefined} */
  #original;
  /** @type {Point} */
  #point = null;
  #size = [0, 0];
  /** @type {HTMLElement | undefined} */
  #shown;
  #hint;
  #player;

  /**
   * @param {string} hint shown while there is no picture, if any
   * @param {() => void} onclick for the hint
   * @param {() => string} fileName
   */
  constructor(hint, onclick, fileName) {
    this.#hint = make("p", { className: "hint", onclick }, hint);
    this.#player = new Results("finished", fileName);
    this.saveButton = saveButton(this.#picture, fileName);
    this.element = box("stage", this.#hint, this.#frame, this.#player.element);
    this.#camera.onresize = () => this.#fit();
    this.setOriginal();
  }

  /** @param {ImageBitmap | MediaStream} [original] */
  setOriginal(original) {
    for (const canvas of [this.#picture, this.#photo]) paint(canvas, null);
    const isCamera = original instanceof MediaStream;
    this.#camera.srcObject = isCamera ? original : null;
    this.#original = isCamera ? this.#camera : original && paint(this.#photo, original);
    this.show();
  }

  /** The last result stays, so that it can be saved. */
  dropCamera() {
    this.#camera.srcObject = null;
    this.#original = undefined;
    if (this.#shown === this.#camera) this.show();
  }

  /** @param {ImageBitmap | null} [picture] @param {Part} [video] shown if there is no picture */
  show(picture, video) {
    this.#player.show(video ? [video] : []);
    const original = video ? undefined : this.#original;
    this.#shown = picture ? paint(this.#picture, picture) : original;
    for (const one of [this.#picture, this.#photo, this.#camera]) one.hidden = one !== this.#shown;
    // It plays on while it is hidden: WebKitGTK hangs on stopping a track whose video is paused.
    if (!this.#camera.hidden) this.#camera.play().catch(() => {}); // the next frame tries again
    this.saveButton.hidden = !picture;
    this.#frame.hidden = !this.#shown;
    this.#hint.hidden = Boolean(this.#shown || video || !this.#hint.textContent);
    this.element.hidden = this.#hint.hidden && !this.#shown && !video;
    this.#fit();
  }

  /** @param {(point: Point) => void} onPoint called for a click, or for the keys that stand for one */
  acceptClicks(onPoint) {
    const ariaLabel =
      "The picture. Arrow keys move the point, finely with Shift. Escape clears it.";
    Object.assign(this.#frame, { tabIndex: 0, role: "application", ariaLabel });
    /** @param {(axis: number, side: number) => number} place */
    const choose = (place) => {
      const [x, y] = this.#size.map((side, axis) =>
        Math.max(0, Math.min(Math.floor(place(axis, side)), side - 1)),
      );
      onPoint([x, y]);
    };
    this.#frame.onclick = ({ clientX, clientY }) => {
      const { left, top, width, height } = this.#frame.getBoundingClientRect();
      const shares = [(clientX - left) / width, (clientY - top) / height];
      choose((axis, side) => shares[axis] * side);
    };
    this.#frame.onkeydown = (event) => {
      const move = MOVES[event.key];
      if (event.key === "Escape") onPoint(null);
      if (!move || event.altKey || event.metaKey) return;
      event.preventDefault();
      const step = event.shiftKey ? 1 : Math.ceil(Math.max(...this.#size) / STEPS_ACROSS);
      choose((axis, side) => (this.#point?.[axis] ?? side / 2) + move[axis] * step);
    };
  }

  /** @param {Point} point */
  mark(point) {
    this.#point = point;
    this.#fit();
  }

  #fit() {
    const { videoWidth, videoHeight, width, height } = Object(this.#shown);
    this.#size = [videoWidth ?? width, videoHeight ?? height];
    this.#frame.style.setProperty("--aspect", String(this.#size[0] / this.#size[1] || 16 / 9));
    this.#marker.hidden = !this.#point;
    if (!this.#point) return;
    const [left, top] = this.#point.map((at, axis) => `${(100 * (at + 0.5)) / this.#size[axis]}%`);
    Object.assign(this.#marker.style, { left, top });
  }
}
