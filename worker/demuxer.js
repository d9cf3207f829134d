// A video file's packets, through Mediabunny, for pixlift/host/browser/video_files.py.

/** @import * as Library from "mediabunny" */

// Each call from Python takes a turn of the event loop, so packets go there in batches.
const MOST_PACKETS = 64;
const MOST_BYTES = 1 << 20;
const OPUS_PACKET_SECONDS = 0.02; // as WebCodecs has it by default

/**
 * Mediabunny applies half of an edit list, and refuses a whole file for a fault in a box that has
 * no bearing on its packets. So it is shown those boxes as free space.
 * @param {Blob} file @param {number} start @param {number[]} names where they lie, in order
 */
function without(file, start, names) {
  const starts = [start, ...names.map((at) => at + 4)];
  const parts = starts.map((from, i) => file.slice(from, names[i]));
  return new Blob(parts.flatMap((part, i) => (i ? ["free", part] : [part])));
}

/** @param {{ sampleRate: number, numberOfChannels: number }} sound */
const opusFor = ({ sampleRate, numberOfChannels }) => ({
  codec: "opus",
  sampleRate,
  numberOfChannels,
  bitrate: 64000 * numberOfChannels,
});

/**
 * A track's sound as packets of Opus. Mediabunny's own way of encoding sound crashes WebKitGTK.
 * @param {typeof Library} library @param {Library.InputAudioTrack} track
 * @param {AudioDecoderConfig} config is filled in before the first packet
 */
async function* asOpus(library, track, config) {
  /** @type {Library.EncodedPacket[]} */
  const packets = [];
  // WebKitGTK's packets have wrong times, so they are counted. After a gap, a new run begins.
  /** @type {{ from: number, shift: number }[]} */
  const runs = [];
  let [count, seconds, delay, failure, wake] = [0, 0, 0, "", () => {}];
  const encoder = new AudioEncoder({
    output(chunk, meta) {
      if (meta?.decoderConfig?.description) {
        const header = new Uint8Array(/** @type {ArrayBuffer} */ (meta.decoderConfig.description));
        Object.assign(config, meta.decoderConfig, { sampleRate: 48000 });
        delay = new DataView(header.buffer).getUint16(10, true) / 48000;
      }
      const at = count++ * OPUS_PACKET_SECONDS;
      while ((runs[1]?.from ?? Infinity) <= at) runs.shift();
      const timestamp = at + (runs[0]?.shift ?? 0) - delay;
      packets.push(library.EncodedPacket.fromEncodedChunk(chunk).clone({ timestamp }));
    },
    error(error) {
      failure = error.message;
      wake();
    },
  });
  encoder.ondequeue = () => wake();
  try {
    for await (const sample of new library.AudioSampleSink(track).samples()) {
      if (encoder.state === "unconfigured") encoder.configure(opusFor(sample));
      const shift = sample.timestamp - seconds;
      if (Math.abs(shift - (runs.at(-1)?.shift ?? Infinity)) > OPUS_PACKET_SECONDS) {
        runs.push({ from: seconds, shift });
      }
      seconds += sample.numberOfFrames / sample.sampleRate;
      const data = sample.toAudioData();
      sample.close();
      if (!failure) encoder.encode(data);
      data.close();
      while (!failure && encoder.encodeQueueSize > 8) {
        await new Promise((resolve) => {
          wake = () => resolve(undefined);
        });
      }
      if (failure) throw new Error(failure);
      yield* packets.splice(0);
    }
    if (encoder.state !== "unconfigured") await encoder.flush();
    yield* packets;
  } finally {
    if (encoder.state !== "closed") encoder.close();
  }
}

export class Demuxer {
  #library;
  #input;
  #packets;
  #endSound = () => {};

  /**
   * @param {typeof Library} library @param {Blob} file
   * @param {number} start of the recording @param {number[]} needlessBoxes
   */
  constructor(library, file, start, needlessBoxes) {
    const { Input, BlobSource, EncodedPacketSink, MP4, QTFF, WEBM, MATROSKA } = library;
    // A read that fails ahead of time fails again when it is needed.
    const source = new BlobSource(without(file, start, needlessBoxes), {
      handleUnhandledError() {},
    });
    this.#input = new Input({ source, formats: [MP4, QTFF, WEBM, MATROSKA] });
    this.#library = library;
    this.#packets = this.#each(EncodedPacketSink);
  }

  async #track() {
    const [track] = await this.#input.getVideoTracks();
    if (!track) throw new Error("its video track is unreadable");
    return track;
  }

  /** @param {typeof Library.EncodedPacketSink} Sink */
  async *#each(Sink) {
    const track = await this.#track();
    const [sink, rate] = [new Sink(track), await track.getTimeResolution()];
    let packet = await sink.getFirstPacket();
    try {
      for (; packet; packet = await sink.getNextPacket(packet)) {
        if (packet.data.length) yield { packet, tick: Math.round(packet.timestamp * rate) };
      }
    } catch {
      // Python knows how many there should be, and first gives the frames of those that came.
    }
  }

  /**
   * From now on `read` gives the sound track at this place, in microseconds, and in one of these codecs,
   * of which one is Opus.
   * It resolves to what a muxer needs to know of it, or to nothing if that cannot be done.
   * @param {number} place @param {Library.AudioCodec[]} codecs
   */
  async useSound(place, codecs) {
    const track = (await this.#input.getAudioTracks())[place];
    const [stored, found] = [await track?.getCodec(), await track?.getDecoderConfig()];
    if (!(track && stored && found)) return;
    const isCopied = codecs.includes(stored);
    const [codec, config] = isCopied ? [stored, found] : ["opus", opusFor(found)];
    // A decoder is asked for first, as in encoder.js.
    const canConvert = async () =>
      globalThis.AudioEncoder &&
      (await track.canDecode()) &&
      (await AudioEncoder.isConfigSupported(config)).supported;
    if (!(isCopied || (await canConvert()))) return;
    const packets = isCopied
      ? new this.#library.EncodedPacketSink(track).packets()
      : asOpus(this.#library, track, config);
    this.#endSound = () => packets.return().catch(() => {});
    let next = await packets.next(); // with which an encoder gives its configuration
    this.#packets = (async function* () {
      for (; !next.done; next = await packets.next()) {
        yield { packet: next.value, tick: next.value.microsecondTimestamp };
      }
    })();
    const { sampleRate, numberOfChannels, description = [] } = Object(config);
    const header = new Uint8Array(description);
    return { codec, config, coding: [codec, sampleRate, numberOfChannels, header].join() };
  }

  /** The codec's string, if WebCodecs has one for it. */
  async codec() {
    return (await (await this.#track()).getCodecParameterString()) ?? "";
  }

  /**
   * The next packets, or none at the end. For each, `table` has its tick, whether it is marked as a
   * key frame, and the lengths of its data and of its alpha, which follow one another in `data`.
   */
  async read() {
    /** @type {Uint8Array[]} */
    const parts = [];
    const table = [];
    let length = 0;
    while (table.length < MOST_PACKETS && length < MOST_BYTES) {
      const { value } = await this.#packets.next();
      if (!value) break;
      const { data, type, sideData } = value.packet;
      const alpha = sideData.alpha ?? new Uint8Array();
      table.push([value.tick, type === "key", data.length, alpha.length]);
      parts.push(data, alpha);
      length += data.length + alpha.length;
    }
    const data = new Uint8Array(length);
    for (const part of parts.reverse()) {
      length -= part.length;
      data.set(part, length);
    }
    return { table: JSON.stringify(table), data };
  }

  close() {
    this.#endSound();
    this.#input.dispose();
  }
}
