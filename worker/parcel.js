// A call's arguments, captured as they are at the moment of the call.
import { bytesOf, capture, isPicture } from "./pictures.js";
import { unpooled } from "./unpool.js";
import { classOf, encode, unsendable, viewOf } from "./values.js";
import { Feed, takenOf } from "./video.js";

/** @import { Canvas } from "./canvases.js" */
/** @import { Picture } from "./pictures.js" */

/**
 * What the worker rebuilds into an argument.
 * @typedef {{ value: any }
 *   | import("./video.js").Taken
 *   | { pixels: Uint8ClampedArray<ArrayBuffer>, width: number, height: number, colorSpace?: any }
 *   | { canvasId: number, canvas?: OffscreenCanvas }
 *   | { live: true }} Attachment
 */

/**
 * What the calls to one worker share.
 * @typedef {object} Shared
 * @property {import("./backlog.js").Backlog} backlog
 * @property {import("./canvases.js").Canvases} canvases
 * @property {import("./spares.js").Spares} spares
 */

export class Parcel {
  /** @type {Map<number, HTMLVideoElement | MediaStream>} by the place of their attachment */
  #videos = new Map();
  /** @type {Map<number, Feed>} by the number of their loop */
  #feeds = new Map();
  #text = "";
  /** @type {Attachment[]} */
  #attachments = [];
  /** @type {Set<Transferable>} */
  #moved = new Set();
  /** @type {Promise<unknown>[]} */
  #snapshots = [];
  /** @type {Picture[]} */
  #made = [];
  /** @type {Picture[]} the caller's, which were listed in `transfer` */
  #surrendered = [];
  /** @type {Map<Canvas, number>} to the place of their attachment */
  #drawnOn = new Map();
  /** @type {ArrayBuffer[]} our own copies, which the worker hands back after the call */
  #lent = [];
  #isSent = false;
  #id;
  #listed;
  #shared;
  #mayWait;

  /** @param {number} id @param {object[]} transfer @param {Shared} shared */
  constructor(id, transfer, shared) {
    this.#id = id;
    this.#listed = new Set(transfer);
    this.#shared = shared;
    this.#mayWait = !shared.backlog.isEmpty;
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
      this.#text = JSON.stringify(tree);
      this.#count(this.#text.length);
      this.#shared.canvases.promise(this, [...this.#drawnOn.keys()]);
    } finally {
      await Promise.allSettled(this.#snapshots);
    }
    await Promise.all(this.#snapshots);
  }

  /**
   * What is in `transfer` is given up only here, since that cannot be undone.
   * @param {Worker} worker
   * @param {object} message
   */
  send(worker, message) {
    const { canvases } = this.#shared;
    const contents = { text: this.#text, attachments: this.#attachments, lent: this.#lent };
    try {
      for (const [canvas, at] of this.#drawnOn) {
        const given = canvases.give(canvas);
        this.#attachments[at] = given;
        if (given.canvas) this.#moved.add(given.canvas);
      }
      const whole = { ...message, ...contents, id: this.#id, mayWait: this.#mayWait };
      worker.postMessage(whole, [...this.#moved]);
    } catch (error) {
      const why = "it is shared, or was transferred before, or is a canvas that has a context";
      throw unsendable("something in transfer", `${why}. Leave it out, to send a copy`, error);
    }
    this.#isSent = true;
    for (const canvas of this.#drawnOn.keys()) canvases.markSent(canvas);
    for (const picture of this.#surrendered) picture.close();
    canvases.forget(this);
  }

  /** The feed of a loop over one of the call's videos. @param {number} at @param {number} loop */
  feedFor(at, loop) {
    if (!this.#feeds.has(loop)) this.#feeds.set(loop, new Feed(Object(this.#videos.get(at))));
    return this.#feeds.get(loop);
  }

  /** @param {number} loop */
  endLoop(loop) {
    this.#feeds.get(loop)?.close();
    this.#feeds.delete(loop);
  }

  /** Lets go of what the parcel made. What has moved to the worker is not affected. */
  close() {
    for (const made of [...this.#made, ...this.#feeds.values()]) made.close();
    if (this.#isSent) return;
    this.#shared.canvases.forget(this);
    this.#shared.spares.keep(this.#lent.splice(0));
    this.#shared.backlog.remove(this.#id);
  }

  /** @param {number} bytes */
  #count(bytes) {
    this.#shared.backlog.add(this.#id, bytes);
  }

  /** @param {Attachment} attachment */
  #attach(attachment) {
    return this.#attachments.push(attachment) - 1;
  }

  /** @param {ArrayBufferView} data @param {object} [owner] */
  #bytes(data, owner = data) {
    const view = viewOf(data);
    const isGiven = [owner, data, data.buffer].some((part) => this.#listed.has(part));
    this.#count(isGiven ? data.buffer.byteLength : view.length);
    const bytes = isGiven ? view : this.#shared.spares.copy(view);
    if (!isGiven) this.#lent.push(bytes.buffer);
    this.#moved.add(bytes.buffer);
    return bytes;
  }

  /** @param {any} source */
  #picture(source) {
    this.#count(bytesOf(source));
    const isGiven = this.#listed.has(source);
    if (isGiven && classOf(source) === "ImageBitmap") {
      this.#moved.add(source);
      return takenOf(source, source);
    }
    if (isGiven && classOf(source) === "VideoFrame") this.#surrendered.push(source);
    const attachment = takenOf(source, source); // until its picture has been taken
    const keep = async (/** @type {Picture} */ taken) => {
      Object.assign(attachment, takenOf(taken, source));
      // Python closes a frame as its call begins, so only one that waits needs a copy.
      const made = this.#mayWait && "format" in taken ? await unpooled(taken) : taken;
      attachment.picture = made;
      this.#made.push(made);
      this.#moved.add(made);
    };
    this.#snapshots.push(capture(source).then(keep));
    return attachment;
  }

  /** @param {any} value */
  #node(value) {
    const attachment = this.#attachment(value);
    return attachment && { $: "object", at: this.#attach(attachment) };
  }

  /** @param {any} value @returns {Attachment | undefined} */
  #attachment(value) {
    const kind = classOf(value);
    if (kind === "Live" || kind.endsWith("MediaStream")) {
      const video = value.source ?? value;
      if (video.getVideoTracks?.().length === 0)
        throw new TypeError("the MediaStream has no video track");
      this.#videos.set(this.#attachments.length, video);
      return { live: true };
    }
    const isCanvas = kind === "HTMLCanvasElement" || kind === "OffscreenCanvas";
    if (isCanvas && (this.#listed.has(value) || this.#shared.canvases.has(value))) {
      this.#drawnOn.set(value, this.#attachments.length);
      return { value: null };
    }
    if (isPicture(value)) return this.#picture(value);
    if (kind === "ImageData") return this.#imageData(value);
    // {data, width, height} becomes a dict of an ndarray, which is a source.
    return kind === "Blob" || kind === "File" ? { value } : undefined;
  }

  /**
   * Moving a copy of the bytes costs one copy, where cloning the ImageData costs two.
   * @param {ImageData} value
   */
  #imageData(value) {
    const { data, width, height, colorSpace } = value;
    if (classOf(data) !== "Uint8ClampedArray") {
      this.#count(viewOf(data).length);
      return { value: structuredClone(value) };
    }
    const { buffer, byteOffset, length } = this.#bytes(data, value);
    return { pixels: new Uint8ClampedArray(buffer, byteOffset, length), width, height, colorSpace };
  }
}
