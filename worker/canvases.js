// The canvases that one worker has been given. It keeps them, so later calls can name them too.

/** @typedef {HTMLCanvasElement | OffscreenCanvas} Canvas */

export class Canvases {
  /** @type {WeakMap<Canvas, { id: number, unsent?: OffscreenCanvas }>} */
  #given = new WeakMap();
  /** @type {Map<object, Canvas[]>} by the call that is about to give them */
  #promised = new Map();
  #count = 0;
  #registry;

  /** @param {(id: number) => void} release called once the page can no longer name a canvas */
  constructor(release) {
    this.#registry = new FinalizationRegistry(release);
  }

  /** Whether it is the worker's, or will be by the time that a new call arrives. @param {Canvas} canvas */
  has(canvas) {
    return this.#given.has(canvas) || [...this.#promised.values()].flat().includes(canvas);
  }

  /** @param {object} call @param {Canvas[]} canvases */
  promise(call, canvases) {
    if (canvases.length) this.#promised.set(call, canvases);
  }

  /** @param {object} call one that has been sent, or never will be */
  forget(call) {
    this.#promised.delete(call);
  }

  /**
   * Takes a canvas from the page, which cannot be undone. It goes with whichever call is sent first.
   * @param {Canvas} canvas
   */
  give(canvas) {
    let entry = this.#given.get(canvas);
    if (!entry) {
      const unsent = "convertToBlob" in canvas ? canvas : canvas.transferControlToOffscreen();
      entry = { id: ++this.#count, unsent };
      this.#given.set(canvas, entry);
      this.#registry.register(canvas, entry.id);
    }
    return { canvasId: entry.id, canvas: entry.unsent };
  }

  /** @param {Canvas} canvas */
  markSent(canvas) {
    delete this.#given.get(canvas)?.unsent;
  }
}
