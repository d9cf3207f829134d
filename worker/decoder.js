// A VideoDecoder whose frames are pulled, for pixlift/host/browser/video_files.py.

/**
 * @typedef {object} Step
 * @property {number} room how many more packets to send, or -1 at the end
 * @property {string} [failure] why it has ended, unless all was flushed
 * @property {number} [stamp] the timestamp of a frame, or 0 if there is none yet
 * @property {string} [format] that frame's _FrameFormat, as one string, which Python need parse
 *   only once
 * @property {Uint8Array | VideoFrame} [content] good until the next step. A frame that cannot
 *   be copied is given whole, to be drawn
 */

// Packets and frames together. It keeps the decoder busy while Python works on a frame.
const MOST_AHEAD = 8;

/** @param {VideoDecoderConfig} config */
export const canDecode = (config) =>
  VideoDecoder.isConfigSupported(config).then(
    ({ supported }) => Boolean(supported),
    () => false,
  );

export class Decoder {
  /** @type {VideoFrame[]} */
  #frames = [];
  /** @type {VideoFrame | undefined} */
  #current;
  /** @type {Step | undefined} */
  #end;
  #isFlushing = false;
  #bytes = new Uint8Array();
  #wake = () => {};
  #decoder = new VideoDecoder({
    output: (frame) => {
      this.#frames.push(frame);
      this.#wake();
    },
    error: (error) => this.#stop(error),
  });

  /** @param {VideoDecoderConfig} config */
  constructor(config) {
    this.#decoder.ondequeue = () => this.#wake();
    this.#decoder.configure(config);
  }

  /** @param {Uint8Array} data @param {number} timestamp @param {boolean} isKey */
  send(data, timestamp, isKey) {
    try {
      const type = isKey ? "key" : "delta";
      this.#decoder.decode(new EncodedVideoChunk({ type, timestamp, data }));
    } catch (error) {
      this.#stop(error);
    }
  }

  flush() {
    this.#isFlushing = true;
    this.#decoder.flush().then(
      () => this.#stop(),
      (error) => this.#stop(error),
    );
  }

  /**
   * It never rejects, as Python may have stopped waiting.
   * @param {number} unwanted the timestamp of a frame that need not be copied
   * @returns {Promise<Step>}
   */
  async receive(unwanted) {
    this.#current?.close();
    while (!(this.#frames.length || this.#room())) {
      if (this.#end) return this.#end;
      await new Promise((resolve) => {
        this.#wake = () => resolve(undefined);
      });
    }
    const frame = this.#frames.shift();
    this.#current = frame;
    const stamp = frame?.timestamp ?? 0;
    const copy = frame && stamp !== unwanted && (await this.#copy(frame));
    return { room: this.#room(), stamp, ...copy };
  }

  close() {
    this.#stop();
    if (this.#decoder.state !== "closed") this.#decoder.close();
    // Firefox may decode one more frame after this, which only the garbage collector can reach.
    for (const frame of [this.#current, ...this.#frames.splice(0)]) frame?.close();
  }

  #room() {
    if (this.#isFlushing || this.#end) return 0;
    return Math.max(MOST_AHEAD - this.#decoder.decodeQueueSize - this.#frames.length, 0);
  }

  /** @param {unknown} [error] */
  #stop(error) {
    this.#end ??= { room: -1, failure: error ? `the decoder failed (${error})` : "" };
    this.#wake();
  }

  /** @param {VideoFrame} frame */
  async #copy(frame) {
    const { height, width } = Object(frame.visibleRect);
    const { matrix, transfer, fullRange } = frame.colorSpace;
    let [pixelFormat, length] = [frame.format, 0];
    try {
      length = frame.allocationSize();
      if (this.#bytes.length < length) this.#bytes = new Uint8Array(length);
      await frame.copyTo(this.#bytes);
    } catch {
      pixelFormat = null; // it lies on the GPU, or WebKit has no name for its format
    }
    const format = [pixelFormat, height, width, length, matrix, transfer, Boolean(fullRange)];
    return { format: JSON.stringify(format), content: pixelFormat ? this.#bytes : frame };
  }
}
