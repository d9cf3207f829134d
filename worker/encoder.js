// Writes a video file through Mediabunny, for pixlift/host/browser/video_output.py.

/** @import * as Library from "mediabunny" */

/**
 * @typedef {object} Encoding
 * @property {Library.VideoCodec} codec
 * @property {number} height
 * @property {number} width
 * @property {number} bitrate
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
  #layout;
  #source;
  // Mediabunny encodes only for an output, and would not let us change a packet on its way there.
  #nowhere;

  /** @param {typeof Library} library @param {Encoding} encoding */
  constructor(library, { codec, height, width, bitrate, matrix, across, down }) {
    /** @type {VideoColorSpaceInit} */
    const colorSpace = { primaries: "bt709", transfer: "bt709", matrix, fullRange: false };
    const shape = { displayAspectWidth: width * across, displayAspectHeight: height * down };
    this.#library = library;
    this.#layout = { codedHeight: height, codedWidth: width, timestamp: 0, colorSpace };
    this.#source = new library.VideoSampleSource({
      codec,
      quality: new library.Quality({ bitrate }),
      onEncodedPacket: (packet, meta) => {
        if (meta?.decoderConfig) this.config = { ...meta.decoderConfig, ...shape, colorSpace };
        const number = Math.round(packet.timestamp * STEADY_FPS);
        const span = this.#spans.get(number);
        if (codec === "vp9" && packet.type === "key") labelVp9(packet.data, matrix);
        if (this.#spans.delete(number)) this.packets.push(packet.clone(span));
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
    const frame = new VideoFrame(planes, { format: "I420", ...this.#layout });
    const span = { timestamp: this.#count++ / STEADY_FPS, duration: 1 / STEADY_FPS };
    const sample = new this.#library.VideoSample(frame, span);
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
 * WebKitGTK's VP8 and VP9 ignore the bit rate, and make a few blotches of any picture.
 * @param {typeof Library} library @param {Encoding} encoding
 */
async function keepsDetail(library, encoding) {
  const [height, width, leastBytes] = [96, 128, 500];
  const noise = crypto.getRandomValues(new Uint8Array(1.5 * height * width)).map((n) => n >> 2);
  const pictures = new Pictures(library, { ...encoding, height, width });
  try {
    await pictures.add(noise, 0, 1);
    await pictures.flush();
    return pictures.packets.some(({ byteLength }) => byteLength > leastBytes);
  } finally {
    pictures.close();
  }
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
    const { codec, height, width, bitrate } = encoding;
    // OpenH264 takes no smaller picture, and not every browser says so.
    if (codec === "avc" && Math.min(height, width) < 16) return false;
    // WebKitGTK crashes if asking for an encoder is its first use of media.
    await VideoDecoder.isConfigSupported({ codec: "vp8" });
    const quality = new this.#library.Quality({ bitrate });
    if (!(await this.#library.canEncodeVideo(codec, { height, width, quality }))) return false;
    return codec === "avc" || keepsDetail(this.#library, encoding);
  }

  /**
   * @param {Encoding} encoding
   * @param {{ codec: Library.AudioCodec, config: AudioDecoderConfig }} [sound]
   */
  async start(encoding, sound) {
    const pictures = new Pictures(this.#library, encoding);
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
