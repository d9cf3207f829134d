// The frames of a video file, through Mediabunny, for pixlift/browser/sources/video_files.py.

/** @import * as Library from "mediabunny" */

/**
 * @typedef {object} Wanted
 * @property {number} start
 * @property {number} stop
 * @property {number} every
 */

/**
 * As in pixlift/codecs/containers.py.
 * @typedef {{ delay: number, skip: number, duration?: number, position: number }} Edit
 */

/**
 * A frame, which is good until the next step, or the end.
 * @typedef {object} Step
 * @property {number} index
 * @property {string} layout see `#copy`. It is empty at the end
 * @property {number} [time]
 * @property {Uint8Array | VideoFrame} [content]
 * @property {"stop" | "file" | "codec" | "no video" | "damaged"} [end]
 * @property {string} [detail]
 */

// By how many places the order of decoding may differ from that of showing.
const REORDERING = 32;
// A cut can take frames from between so many of the last ones.
const LOOSE_END = 16;
const MATRICES = [null, "bt709", "bt470bg", "smpte170m", "bt2020-ncl"];
/** @type {Record<string, string>} */
const CODECS = { avc: "H.264", hevc: "HEVC", prores: "ProRes", mp4v: "MPEG-4 Part 2" };

/** When each frame is shown, in ticks and in order, from the packets alone. */
class Timeline {
  /** Of the key frames that later ones can be decoded from. @type {number[]} */
  entries = [];
  /** @type {number[]} */
  upcoming = [];
  #first = Infinity;
  #packets;
  #rate;
  #codec;

  /** @param {Library.EncodedPacketSink} sink @param {number} rate @param {string | null} codec */
  constructor(sink, rate, codec) {
    this.#packets = sink.packets(undefined, undefined, { metadataOnly: codec !== "vp8" });
    this.#rate = rate;
    this.#codec = codec;
  }

  async next() {
    while (this.upcoming.length <= REORDERING) {
      const { value: packet } = await this.#packets.next();
      if (!packet) break;
      const tick = Math.round(packet.timestamp * this.#rate);
      if (packet.type === "key") {
        this.entries.push(tick);
        if (this.#first === Infinity) this.#first = tick;
      } else if (this.#codec === "avc" && tick < (this.entries.at(-1) ?? tick)) {
        // An open GOP. A decoder that starts there drops frames, and Mediabunny mistimes the rest.
        this.entries.pop();
      }
      const isHidden = this.#codec === "vp8" && !(packet.data[0] & 16);
      if (tick >= this.#first && !isHidden) {
        this.upcoming.splice(this.upcoming.findLastIndex((other) => other <= tick) + 1, 0, tick);
      }
    }
    return this.upcoming.shift();
  }
}

export class Clip {
  #library;
  #input;
  #steps;
  #index = 0;
  #bytes = new Uint8Array();
  /** @type {AsyncGenerator<Library.VideoSample, void, unknown> | undefined} */
  #samples;
  /** @type {Library.VideoSample | void} */
  #sample = undefined;
  /** @type {VideoFrame | undefined} */
  #frame;

  /**
   * @param {typeof Library} library @param {Blob} blob
   * @param {Wanted} wanted @param {Edit} [edit]
   */
  constructor(library, blob, wanted, edit) {
    // Mediabunny would apply half of the edit, with negative times that WebKit cannot decode.
    if (edit)
      blob = new Blob([blob.slice(0, edit.position), "free", blob.slice(edit.position + 4)]);
    const { Input, BlobSource, MP4, QTFF, WEBM, MATROSKA } = library;
    this.#library = library;
    // A read that fails ahead of time fails again when it is needed.
    const source = new BlobSource(blob, { handleUnhandledError() {} });
    this.#input = new Input({ source, formats: [MP4, QTFF, WEBM, MATROSKA] });
    this.#steps = this.#read(wanted, edit);
  }

  /** It never rejects, as Python may have stopped waiting. @returns {Promise<Step>} */
  async next() {
    try {
      return (await this.#steps.next()).value;
    } catch (error) {
      return this.#end("damaged", Object(error).message);
    }
  }

  close() {
    this.#release();
    this.#samples?.return();
    this.#input.dispose();
  }

  #release() {
    this.#sample?.close();
    this.#frame?.close();
  }

  /** @param {Step["end"]} end @returns {Step} */
  #end(end, detail = "") {
    this.close();
    return { index: this.#index, layout: "", end, detail };
  }

  /** @param {Wanted} wanted @param {Edit} [edit] @returns {AsyncGenerator<Step, Step>} */
  async *#read({ start, stop, every }, edit) {
    const { EncodedPacketSink, VideoSampleSink } = this.#library;
    const [track] = await this.#input.getVideoTracks();
    if (!track) return this.#end("no video");
    const codec = await track.getCodec();
    if (!(await track.canDecode())) {
      const id = codec ?? String(await track.getInternalCodecId());
      const name = `${CODECS[id] ?? id.toUpperCase()} (${(await track.getCodecParameterString()) ?? id})`;
      return this.#end("codec", `${name}, which this browser cannot decode`);
    }
    // VP8 is BT.601 by definition, and FFmpeg holds to that whatever the container says.
    const { matrix = null, fullRange = false } =
      codec === "vp8" ? { matrix: "bt470bg" } : await track.getColorSpace();
    const { num, den } = await track.getPixelAspectRatio();
    const area = num === den ? 0 : (await track.getCodedHeight()) * (await track.getCodedWidth());
    const stored = { matrix, fullRange, area, turn: await track.getTransformationMatrix() };
    const rate = await track.getTimeResolution();
    const timeline = new Timeline(new EncodedPacketSink(track), rate, codec);

    // As in FFmpeg, an edit shows the frames that begin within it, and the first where it begins.
    const [first, delay] = [edit?.skip ?? 0, Math.round((edit?.delay ?? 0) * rate)];
    const last = edit?.duration ? first + Math.round(edit.duration * rate) : Infinity;
    let shift = edit?.duration === undefined ? first - delay : undefined;
    let count = 0;
    for (let tick = await timeline.next(); tick !== undefined; tick = await timeline.next()) {
      if (tick < first) continue;
      shift ??= tick - delay;
      const time = (tick - shift) / rate;
      if (time >= stop || tick >= last) {
        return this.#end(timeline.upcoming.length < LOOSE_END ? "file" : "stop");
      }
      if (time >= start) {
        const now = tick;
        const entry = timeline.entries.findLast((key) => key <= now) ?? -Infinity;
        this.#samples ??= new VideoSampleSink(track).samples(entry / rate);
        const sample = await this.#decode(this.#samples, tick, rate);
        if (count++ % every === 0) {
          yield { index: this.#index, time, ...(await this.#copy(sample, stored)) };
        }
      }
      timeline.entries.splice(0, timeline.entries.length - 2 * REORDERING);
      this.#index++;
    }
    return this.#end("file");
  }

  /**
   * Some decoders drop a damaged frame without a word, so each is checked against the packets.
   * @param {AsyncGenerator<Library.VideoSample, void, unknown>} samples
   * @param {number} tick @param {number} rate
   */
  async #decode(samples, tick, rate) {
    const slack = Math.max(0.5, rate / 1e6); // WebCodecs counts microseconds
    for (;;) {
      this.#release();
      this.#sample = (await samples.next()).value;
      const late = this.#sample ? this.#sample.timestamp * rate - tick : Infinity;
      if (!this.#sample || late > slack || this.#input.disposed) {
        throw new Error("the decoder left out a frame");
      }
      if (late >= -slack) return this.#sample;
    }
  }

  /**
   * The layout is one string, which Python need parse only once: the format, the bits of a sample,
   * the height, width and bytes, the colour matrix, whether the range is full, any caveat, and
   * the display matrix. With no format, the content is a VideoFrame to be drawn.
   * @param {Library.VideoSample} sample
   * @param {{ matrix: string | null, fullRange: boolean | null, area: number, turn: number[] }} stored
   *   what the file says, which browsers may ignore. `area` is 0 if its pixels are square
   */
  async #copy(sample, { matrix, fullRange, area, turn }) {
    const { height, width } = sample.visibleRect;
    const planar = /^(I4\d\d|NV12)A?(?:P(\d+))?$/.exec(sample.format ?? "");
    let format = planar ? MATRICES.includes(matrix) && planar[1] : sample.format;
    let size = 0;
    if (format) {
      try {
        size = sample.allocationSize();
        if (this.#bytes.length < size) this.#bytes = new Uint8Array(size);
        await sample.copyTo(this.#bytes);
      } catch {
        format = null; // WebKit cannot copy every format that it decodes to
      }
    }
    if (!format) this.#frame = sample.toVideoFrame();
    // A decoder may widen the range, and then says so.
    const isFull = Boolean(fullRange || sample.colorSpace.fullRange);
    const bits = Number(planar?.[2] ?? 8);
    let caveat = matrix || (planar && format) ? null : "guessed";
    if (area && area !== height * width) caveat = "scaled";
    const layout = [format || null, bits, height, width, size, matrix, isFull, caveat, turn];
    return { layout: JSON.stringify(layout), content: format ? this.#bytes : this.#frame };
  }
}
