// Carries out the passes that pixlift/drawing/passes.py plans, through WebGPU or WebGL 2.

import { STORE_WIDTH } from "./shader.js";

export { KINDS } from "./shader.js";
export { openWebgl } from "./webgl.js";
export { WebgpuDriver } from "./webgpu.js";

/**
 * @typedef {{ handle: any, width: number, height: number }} Texture
 * @typedef {{ textures: any[], first: number, count: number }} Draw of some corners of quads
 * @typedef {{ target?: Texture, clears: boolean, draws: Draw[] }} Pass with no target, on the canvas
 *
 * @typedef {object} Driver
 * @property {OffscreenCanvas | HTMLCanvasElement} canvas
 * @property {boolean} hasFailed
 * @property {(width: number, height: number, holdsWords: boolean) => any} create
 * @property {(handle: any) => void} destroy
 * @property {(handle: any, top: number, rows: number, words: Uint32Array) => void} write
 * @property {(pass: Pass) => void} draw
 * @property {(work: () => void, isSecret: boolean) => Promise<boolean> | void} run A promise tells
 *   whether the work was done. Without one, a failure is thrown
 * @property {(work: () => Texture, size: number) => () => Promise<Uint8Array>} read
 * @property {() => void} close
 */

const ROW_BYTES = 4 * STORE_WIDTH;
// Python's numbers for the textures that are not pictures.
const [CANVAS, FRESH, KEPT, BLANK] = [0, 1, 2, 3];

/** @type {WeakMap<object, Promise<boolean> | void>} */
const verdicts = new WeakMap();

/** Memory that the shader reads. Only the rows that have changed are sent. */
class Store {
  bytes = new Uint8Array(ROW_BYTES);
  start = 0;
  stop = 1;

  /** @param {number} at @param {Uint8Array} piece */
  put(at, piece) {
    const stop = at + piece.length;
    if (stop > this.bytes.length) {
      const longer = new Uint8Array(2 ** Math.ceil(Math.log2(stop)));
      longer.set(this.bytes);
      [this.bytes, this.start] = [longer, 0];
    }
    this.bytes.set(piece, at);
    this.start = Math.min(this.start, at);
    this.stop = Math.max(this.stop, stop);
  }
}

export class Screen {
  #stores = new Map([FRESH, KEPT].map((number) => [number, new Store()]));
  /** @type {Map<number, Texture>} */
  #textures = new Map();

  /** @param {Driver} driver */
  constructor(driver) {
    this.driver = driver;
  }

  /** @param {Uint32Array} spans on Python's heap: each is a store, a place, an address and a length */
  load(spans) {
    for (let at = 0; at < spans.length; at += 4) {
      const [store, place, address, length] = spans.subarray(at, at + 4);
      this.#stores.get(store)?.put(place, new Uint8Array(spans.buffer, address, length));
    }
  }

  /**
   * What `drawImage` takes. If the GPU fails this throws, or it is clear, as `whenChecked` tells.
   * @param {string} plan @param {boolean} isSecret @param {any[]} borrowed
   */
  show(plan, isSecret, ...borrowed) {
    const { driver } = this;
    const verdict = driver.run(() => this.#carryOut(plan, borrowed), isSecret);
    const { canvas } = driver;
    const picture = "convertToBlob" in canvas ? canvas.transferToImageBitmap() : canvas;
    verdicts.set(picture, verdict);
    return picture;
  }

  /**
   * Begins to read the last pass's first bytes. `finish` rejects if any pass failed.
   * @param {string} plan @param {number} size @param {any[]} borrowed
   */
  read(plan, size, ...borrowed) {
    return { finish: this.driver.read(() => Object(this.#carryOut(plan, borrowed)), size) };
  }

  close() {
    for (const { handle } of this.#textures.values()) this.driver.destroy(handle);
    this.#textures.clear();
    this.#stores.clear();
    this.driver.close();
  }

  /** @param {number} number @param {number} width @param {number} height */
  #sized(number, width, height) {
    const old = this.#textures.get(number);
    if (old?.width === width && old.height === height) return old;
    if (old) this.driver.destroy(old.handle);
    const handle = this.driver.create(width, height, this.#stores.has(number));
    this.#textures.set(number, { handle, width, height });
    return { handle, width, height };
  }

  /** It gives the last target. @param {string} plan @param {any[]} borrowed from -1 down */
  #carryOut(plan, borrowed) {
    const { driver } = this;
    for (const [number, store] of this.#stores) {
      const { handle } = this.#sized(number, STORE_WIDTH, store.bytes.length / ROW_BYTES);
      const [top, stop] = [Math.floor(store.start / ROW_BYTES), Math.ceil(store.stop / ROW_BYTES)];
      if (top < stop) {
        const words = new Uint32Array(store.bytes.buffer, top * ROW_BYTES);
        driver.write(handle, top, stop - top, words.subarray(0, (stop - top) * STORE_WIDTH));
      }
      [store.start, store.stop] = [Infinity, 0];
    }
    this.#sized(BLANK, 1, 1);
    const find = (/** @type {number} */ number) =>
      number < 0 ? borrowed[-1 - number] : this.#textures.get(number)?.handle;
    let target;
    for (const [number, width, height, clears, batches] of JSON.parse(plan)) {
      target = number === CANVAS ? undefined : this.#sized(number, width, height);
      if (!target && (driver.canvas.width !== width || driver.canvas.height !== height))
        Object.assign(driver.canvas, { width, height });
      const draws = batches.map((/** @type {number[]} */ [labels, picture, first, count]) => ({
        textures: [FRESH, KEPT, labels, picture].map(find),
        first: 6 * first,
        count: 6 * count,
      }));
      driver.draw({ target, clears, draws });
    }
    return target;
  }
}

/** @param {object} picture that `show` gave @param {(isDrawn: boolean) => void} report */
export function whenChecked(picture, report) {
  const verdict = verdicts.get(picture);
  if (verdict) verdict.then(report);
  else report(true);
}

/**
 * Puts a picture in place of all that a canvas holds, whatever its owner's settings are.
 * @param {ImageBitmap | HTMLCanvasElement} picture @param {CanvasRenderingContext2D} context
 */
export function put(picture, context) {
  const [{ width, height }, { canvas }] = [picture, context];
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  context.save();
  context.resetTransform();
  context.globalAlpha = 1;
  context.globalCompositeOperation = "copy";
  context.shadowColor = "transparent";
  if ("filter" in context) context.filter = "none";
  context.drawImage(picture, 0, 0);
  context.restore();
}
