// A call's arguments, captured as they are at the moment of the call.
import { classOf, encode } from "./values.js";
import { Feed, hasFrame, Live, takeFrame } from "./video.js";

/**
 * What the worker rebuilds into an argument.
 * @typedef {{ value: any }
 *   | { pixels: Uint8ClampedArray<ArrayBuffer>, width: number, height: number, colorSpace?: any }
 *   | { canvasId: number, canvas?: OffscreenCanvas }
 *   | { live: true }} Attachment
 */

/** The canvases that one worker has been given. It keeps them, so later calls can name them too. */
export class Canvases {
  /** @type {WeakMap<object, number>} */
  ids = new WeakMap();
  count = 0;
  #registry;

  /** @param {(id: number) => void} release called once the page can no longer name a canvas */
  constructor(release) {
    this.#registry = new FinalizationRegistry(release);
  }

  /** @param {object} canvas @param {number} id */
  remember(canvas, id) {
    this.ids.set(canvas, id);
    this.#registry.register(canvas, id);
  }
}

export class Parcel {
  text = "";
  /** @type {Attachment[]} */
  attachments = [];
  /** @type {Set<Transferable>} */
  #moved = new Set();
  /** @type {Map<number, Feed>} by the place of their attachment */
  feeds = new Map();
  /** @type {Promise<unknown>[]} */
  #snapshots = [];
  /** @type {(ImageBitmap | VideoFrame)[]} */
  #made = [];
  /** @type {Map<HTMLCanvasElement | OffscreenCanvas, number>} to the place of their attachment */
  #drawnOn = new Map();
  /** @type {ArrayBufferLike[]} our own copies, which the worker hands back after the call */
  #lent = [];
  #listed;
  #spares;
  #canvases;

  /**
   * @param {object[]} transfer
   * @param {Canvases} canvases
   * @param {import("./spares.js").Spares} spares
   */
  constructor(transfer, canvases, spares) {
    this.#spares = spares;
    this.#listed = new Set(transfer);
    this.#canvases = canvases;
  }

  /**
   * Everything is copied or snapshotted before this first awaits.
   * @param {unknown[]} args
   */
  async fill(args) {
    /** @type {Map<object, object | undefined>} */
    const seen = new Map();
    try {
      const tree = encode(args, {
        bytes: (data) => this.#attach({ value: this.#bytes(data) }),
        other: (value) => {
          if (!seen.has(value)) seen.set(value, this.#node(value));
          return seen.get(value);
        },
      });
      this.text = JSON.stringify(tree);
    } finally {
      await Promise.allSettled(this.#snapshots);
    }
    await Promise.all(this.#snapshots);
  }

  /**
   * Canvases are given up only here, since that cannot be undone.
   * @param {Worker} worker
   * @param {object} message
   */
  send(worker, message) {
    /** @type {[object, number][]} */
    const handed = [];
    for (const [given, at] of this.#drawnOn) {
      const known = this.#canvases.ids.get(given);
      const canvasId = known ?? ++this.#canvases.count;
      this.attachments[at] = { canvasId };
      if (known) continue;
      const canvas = "convertToBlob" in given ? given : given.transferControlToOffscreen();
      this.attachments[at] = { canvasId, canvas };
      this.#moved.add(canvas);
      handed.push([given, canvasId]);
    }
    const { text, attachments } = this;
    worker.postMessage({ ...message, text, attachments, lent: this.#lent }, [...this.#moved]);
    for (const [given, canvasId] of handed) this.#canvases.remember(given, canvasId);
  }

  /** Closes what the parcel made. What has moved to the worker is not affected. */
  close() {
    for (const made of [...this.#made, ...this.feeds.values()]) made.close();
  }

  /** @param {Attachment} attachment */
  #attach(attachment) {
    return this.attachments.push(attachment) - 1;
  }

  /** @param {ArrayBufferView} data @param {object} [owner] */
  #bytes(data, owner = data) {
    const view = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
    const isGiven = [owner, data, data.buffer].some((part) => this.#listed.has(part));
    const bytes = isGiven ? view : this.#spares.copy(view);
    if (!isGiven) this.#lent.push(bytes.buffer);
    this.#moved.add(/** @type {ArrayBuffer} */ (bytes.buffer));
    return bytes;
  }

  /** @param {Promise<ImageBitmap | VideoFrame>} pending */
  #snapshot(pending) {
    /** @type {{ value: unknown }} */
    const attachment = { value: null };
    const keep = (/** @type {ImageBitmap | VideoFrame} */ made) => {
      attachment.value = made;
      this.#made.push(made);
      this.#moved.add(made);
    };
    this.#snapshots.push(pending.then(keep));
    return attachment;
  }

  /** @param {any} value */
  #node(value) {
    if (value instanceof Live || classOf(value).endsWith("MediaStream")) {
      const at = this.#attach({ live: true });
      this.feeds.set(at, new Feed(value.source ?? value));
      return { $: "live", at };
    }
    const attachment = this.#attachment(value);
    return attachment && { $: "object", at: this.#attach(attachment) };
  }

  /** @param {any} value @returns {Attachment | undefined} */
  #attachment(value) {
    switch (classOf(value)) {
      case "Blob":
      case "File":
        return { value };
      case "HTMLVideoElement":
        if (!hasFrame(value)) throw new TypeError("the video has no frame yet");
        return this.#snapshot(takeFrame(value));
      case "HTMLImageElement":
        if (!(value.complete && value.naturalWidth)) {
          throw new TypeError("the img is broken or still loading; await img.decode() first");
        }
        return this.#snapshot(createImageBitmap(value));
      case "HTMLCanvasElement":
      case "OffscreenCanvas":
        if (this.#listed.has(value) || this.#canvases.ids.has(value)) {
          this.#drawnOn.set(value, this.attachments.length);
          return { value: null };
        }
        return this.#snapshot(createImageBitmap(value));
      case "ImageBitmap":
      case "VideoFrame":
        if (!this.#listed.has(value))
          return this.#snapshot(Promise.resolve(structuredClone(value)));
        this.#moved.add(value);
        return { value };
      case "ImageData":
        return this.#imageData(value);
      default:
        return undefined; // {data, width, height} becomes a dict of an ndarray, which is a source
    }
  }

  /**
   * Moving a copy of the bytes costs one copy, where cloning the ImageData costs two.
   * @param {ImageData} value
   */
  #imageData(value) {
    const { data, width, height, colorSpace } = value;
    if (classOf(data) !== "Uint8ClampedArray") return { value: structuredClone(value) };
    const { buffer, byteOffset, length } = this.#bytes(data, value);
    const pixels = new Uint8ClampedArray(/** @type {ArrayBuffer} */ (buffer), byteOffset, length);
    return { pixels, width, height, colorSpace };
  }
}
