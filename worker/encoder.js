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

export class Encoder {
  #library;
  #output;
  /** @type {Blob[]} the file so far, which a browser may keep on disk */
  #parts = [];
  #size = 0;
  /** @type {Library.StreamTargetChunk[]} what the muxer has gone back to fill in */
  #patches = [];
  /** @type {Library.EncodedPacket[]} */
  #waitingSound = [];
  #unanswered = 0;
  /** @type {((packet: Library.EncodedPacket) => Promise<void>) | undefined} */
  #addSound;
  /** @type {((planes: Uint8Array, timestamp: number, duration: number) => Promise<void>) | undefined} */
  #addFrame;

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
  async canEncode({ codec, height, width, bitrate }) {
    // WebKitGTK crashes if asking for an encoder is its first use of media.
    await VideoDecoder.isConfigSupported({ codec: "vp8" });
    const quality = new this.#library.Quality({ bitrate });
    return this.#library.canEncodeVideo(codec, { height, width, quality });
  }

  /**
   * @param {Encoding} encoding
   * @param {{ codec: Library.AudioCodec, config: AudioDecoderConfig }} [sound]
   */
  async start({ codec, height, width, bitrate, matrix, across, down }, sound) {
    const { Quality, VideoSample, VideoSampleSource, EncodedAudioPacketSource } = this.#library;
    /** @type {VideoColorSpaceInit} */
    const colorSpace = { primaries: "bt709", transfer: "bt709", matrix, fullRange: false };
    const shape = { displayAspectWidth: width * across, displayAspectHeight: height * down };
    const video = new VideoSampleSource({
      codec,
      quality: new Quality({ bitrate }),
      onEncodedPacket: (_, meta) => {
        this.#unanswered--;
        // This is what the muxer writes, and encoders do not all repeat what they were told.
        if (meta?.decoderConfig) Object.assign(meta.decoderConfig, shape, { colorSpace });
      },
    });
    this.#output.addVideoTrack(video);
    this.#addFrame = async (planes, timestamp, duration) => {
      const size = { codedHeight: height, codedWidth: width };
      const frame = new VideoFrame(planes, { format: "I420", ...size, timestamp: 0, colorSpace });
      const sample = new VideoSample(frame, { timestamp, duration });
      this.#unanswered++;
      await video.add(sample).finally(() => sample.close());
    };
    if (sound) {
      const audio = new EncodedAudioPacketSource(sound.codec);
      this.#output.addAudioTrack(audio);
      this.#addSound = (packet) => audio.add(packet, { decoderConfig: sound.config });
    }
    await this.#output.start();
  }

  /**
   * It goes with the next frame.
   * @param {Uint8Array} data @param {number} time @param {number} duration
   */
  addSound(data, time, duration) {
    this.#waitingSound.push(new this.#library.EncodedPacket(data, "key", time, duration));
  }

  /** @param {Uint8Array} planes @param {number} time @param {number} duration */
  async addFrame(planes, time, duration) {
    await this.#addFrame?.(planes, time, duration);
    for (const packet of this.#waitingSound.splice(0)) await this.#addSound?.(packet);
  }

  /** @param {string} name */
  async finish(name) {
    await this.#output.finalize();
    if (this.#unanswered) throw new Error("its encoder left out frames");
    let file = new Blob(this.#parts);
    for (const { data, position } of this.#patches) {
      file = new Blob([file.slice(0, position), data, file.slice(position + data.length)]);
    }
    return new File([file], String(name), { type: this.#output.format.mimeType });
  }

  close() {
    if (this.#output.state === "started") this.#output.cancel().catch(() => {});
    this.#parts = [];
  }
}
