// Writes a video file through Mediabunny, for pixlift/host/browser/video_output.py.

import { cropConfig, cropKeyFrame, fillBlocks, inWholeBlocks } from "./macroblocks.js";

/** @import * as Library from "mediabunny" */

/**
 * @typedef {object} Encoding
 * @property {Library.VideoCodec} codec
 * @property {number} height
 * @property {number} width
 * @property {number} bitrate
 * @property {number} fineness takes the place of that, where a VP9 encoder heeds a quantizer
 * @property {VideoMatrixCoefficients} matrix
 * @property {number} across a pixel's width
 * @property {number} down and its height
 */

const PART_BYTES = 4 << 20;
const KEY_FRAME_SECONDS = 2;
// An encoder gets frames at this rate, whatever their times, so that each has its share of bits.
const STEADY_FPS = 30;
// An encoder's first frames are coarse, until it has seen how few bits they take. So it gets the
// first picture this many more times, and those packets are dropped.
const REHEARSALS = 3;

/**
 * Firefox leaves VP9's colour space unknown, and FFmpeg then ignores the container's.
 * @param {Uint8Array} key a key frame of profile 0 @param {VideoMatrixCoefficients} matrix
 */
function labelVp9(key, matrix) {
  const byte = key[4] ?? 0;
  if (byte >> 5 === 0) key[4] = byte | (matrix === "bt709" ? 2 << 5 : 1 << 5);
}

/** The size of the frames that the encoder gets. @param {Encoding} encoding */
const codedSize = ({ codec, height, width }) =>
  codec === "avc" ? inWholeBlocks({ height, width }) : { height, width };

/** Planes to packets, which have the frames' own times and say truly what their colours are. */
class Pictures {
  /** @type {Library.EncodedPacket[]} those that are ready, for the caller to take */
  packets = [];
  /** @type {VideoDecoderConfig | undefined} */
  config;
  /** @type {Map<number, { timestamp: number, duration: number }>} by each frame's number */
  #spans = new Map();
  #count = 0;
  #keyTime = -Infinity;
  #library;
  /** @type {(planes: Uint8Array) => VideoFrame} */
  #frameOf;
  #source;
  // Mediabunny encodes only for an output, and would not let us change a packet on its way there.
  #nowhere;

  /**
   * @param {typeof Library} library @param {Encoding} encoding
   * @param {Library.QualityOptions} quality
   */
  constructor(library, encoding, quality) {
    const { codec, height, width, matrix, across, down } = encoding;
    /** @type {VideoColorSpaceInit} */
    const colorSpace = { primaries: "bt709", transfer: "bt709", matrix, fullRange: false };
    const shape = {
      codedWidth: width,
      codedHeight: height,
      displayAspectWidth: width * across,
      displayAspectHeight: height * down,
    };
    const { height: codedHeight, width: codedWidth } = codedSize(encoding);
    const isGrown = codedHeight > height || codedWidth > width;
    const grown = new Uint8Array(isGrown ? 1.5 * codedHeight * codedWidth : 0);
    const layout = { codedHeight, codedWidth, timestamp: 0, colorSpace };
    let description = new Uint8Array();
    this.#library = library;
    this.#frameOf = (planes) =>
      new VideoFrame(isGrown ? fillBlocks(planes, encoding, grown) : planes, {
        format: "I420",
        ...layout,
      });
    this.#source = new library.VideoSampleSource({
      codec,
      quality: new library.Quality(quality),
      onEncodedPacket: (packet, meta) => {
        if (meta?.decoderConfig) {
          this.config = { ...meta.decoderConfig, ...shape, colorSpace };
          description = new Uint8Array(Object(this.config.description));
          if (isGrown) this.config.description = cropConfig(description, encoding);
        }
        const number = Math.round(packet.timestamp * STEADY_FPS);
        const span = this.#spans.get(number);
        let { data } = packet;
        if (packet.type === "key" && codec === "vp9") labelVp9(data, matrix);
        if (packet.type === "key" && isGrown) data = cropKeyFrame(data, description, encoding);
        if (this.#spans.delete(number)) this.packets.push(packet.clone({ ...span, data }));
      },
    });
    const format = new library.MkvOutputFormat();
    this.#nowhere = new library.Output({ format, target: new library.NullTarget() });
    this.#nowhere.addVideoTrack(this.#source);
  }

  /** @param {Uint8Array} planes @param {number} timestamp @param {number} duration */
  async add(planes, timestamp, duration) {
    if (!this.#count) await this.#nowhere.start();
    while (this.#count < REHEARSALS) await this.#encode(planes, true);
    const isKey = timestamp >= this.#keyTime + KEY_FRAME_SECONDS;
    if (isKey) this.#keyTime = timestamp;
    this.#spans.set(this.#count, { timestamp, duration });
    await this.#encode(planes, isKey);
  }

  /** @param {Uint8Array} planes @param {boolean} keyFrame */
  async #encode(planes, keyFrame) {
    const span = { timestamp: this.#count++ / STEADY_FPS, duration: 1 / STEADY_FPS };
    const sample = new this.#library.VideoSample(this.#frameOf(planes), span);
    // With 4 frames in the encoder's queue, this waits for a `dequeue` event. One event may be for
    // a frame that had left before, so the queue never holds more than 5.
    await this.#source.add(sample, { keyFrame }).finally(() => sample.close());
  }

  async flush() {
    await this.#nowhere.finalize();
    if (this.#spans.size) throw new Error("its encoder left out frames");
  }

  close() {
    if (this.#nowhere.state === "started") this.#nowhere.cancel().catch(() => {});
  }
}

/**
 * How many bytes a small picture of noise takes, which shows what settings an encoder heeds.
 * @param {typeof Library} library @param {Encoding} encoding @param {number} [quantizer]
 */
async function bytesOfNoise(library, encoding, quantizer) {
  const [height, width] = [96, 128];
  const noise = crypto.getRandomValues(new Uint8Array(1.5 * height * width)).map((n) => n >> 2);
  const quality = { bitrate: encoding.bitrate, quantizer };
  const pictures = new Pictures(library, { ...encoding, height, width }, quality);
  try {
    await pictures.add(noise, 0, 1);
    await pictures.flush();
    return pictures.packets[0]?.byteLength ?? 0;
  } finally {
    pictures.close();
  }
}

/**
 * Held to a bit rate, Chromium's VP9 lets flat areas lag behind a change. So it gets a quantizer,
 * which Firefox accepts too, and then ignores.
 * @param {typeof Library} library @param {Encoding} encoding
 */
async function qualityFor(library, encoding) {
  const bytesAt = (/** @type {number} */ quantizer) => bytesOfNoise(library, encoding, quantizer);
  const isHeeded = encoding.codec === "vp9" && (await bytesAt(1)) > 1.3 * (await bytesAt(63));
  return isHeeded ? { quality: encoding.fineness } : { bitrate: encoding.bitrate };
}

export class Encoder {
  #library;
  #output;
  /** @type {Blob[]} the file so far, which a browser may keep on disk */
  #parts = [];
  #size = 0;
  /** @type {Library.StreamTargetChunk[]} what the muxer has gone back to fill in */
  #patches = [];
  /** @type {Pictures | undefined} */
  #pictures;
  /** @type {Library.EncodedPacket[]} */
  #sound = [];
  /** Gives the muxer the packets that wait. */
  #mux = async () => {};

  /** @param {typeof Library} library @param {string} format */
  constructor(library, format) {
    const { Output, StreamTarget, Mp4OutputFormat, WebMOutputFormat } = library;
    const stream = new WritableStream({ write: (chunk) => this.#store(chunk) });
    this.#library = library;
    this.#output = new Output({
      format: format === "mp4" ? new Mp4OutputFormat() : new WebMOutputFormat(),
      target: new StreamTarget(stream, { chunked: true, chunkSize: PART_BYTES }),
    });
    this.#output.setMetadataTags({ creationTime: null });
  }

  /** @param {Library.StreamTargetChunk} chunk */
  #store({ data, position }) {
    const overlap = Math.min(this.#size - position, data.length);
    if (overlap) this.#patches.push({ type: "write", data: data.slice(0, overlap), position });
    this.#parts.push(new Blob([data.subarray(overlap)]));
    this.#size += data.length - overlap;
  }

  /** @param {Encoding} encoding */
  async canEncode(encoding) {
    const { codec, bitrate } = encoding;
    // WebKitGTK crashes if asking for an encoder is its first use of media.
    await VideoDecoder.isConfigSupported({ codec: "vp8" });
    const quality = new this.#library.Quality({ bitrate });
    if (!(await this.#library.canEncodeVideo(codec, { ...codedSize(encoding), quality })))
      return false;
    // WebKitGTK's VP8 and VP9 make a few blotches of any picture, whatever their settings.
    return codec === "avc" || (await bytesOfNoise(this.#library, encoding)) > 500;
  }

  /**
   * @param {Encoding} encoding
   * @param {{ codec: Library.AudioCodec, config: AudioDecoderConfig }} [sound]
   */
  async start(encoding, sound) {
    const quality = await qualityFor(this.#library, encoding);
    const pictures = new Pictures(this.#library, encoding, quality);
    const video = new this.#library.EncodedVideoPacketSource(encoding.codec);
    const audio = sound && new this.#library.EncodedAudioPacketSource(sound.codec);
    this.#output.addVideoTrack(video);
    if (audio) this.#output.addAudioTrack(audio);
    this.#pictures = pictures;
    this.#mux = async () => {
      for (const packet of pictures.packets.splice(0)) {
        await video.add(packet, { decoderConfig: pictures.config });
      }
      for (const packet of this.#sound.splice(0)) {
        await audio?.add(packet, { decoderConfig: sound?.config });
      }
    };
    await this.#output.start();
  }

  /** @param {Uint8Array} data @param {number} time @param {number} duration */
  addSound(data, time, duration) {
    this.#sound.push(new this.#library.EncodedPacket(data, "key", time, duration));
  }

  /** @param {Uint8Array} planes @param {number} time @param {number} duration */
  async addFrame(planes, time, duration) {
    await this.#pictures?.add(planes, time, duration);
    await this.#mux();
  }

  /** @param {string} name */
  async finish(name) {
    await this.#pictures?.flush();
    await this.#mux();
    await this.#output.finalize();
    let file = new Blob(this.#parts);
    for (const { data, position } of this.#patches) {
      file = new Blob([file.slice(0, position), data, file.slice(position + data.length)]);
    }
    return new File([file], String(name), { type: this.#output.format.mimeType });
  }

  close() {
    this.#pictures?.close();
    if (this.#output.state === "started") this.#output.cancel().catch(() => {});
    this.#parts = [];
  }
}
