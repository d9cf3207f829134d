// A video file's packets, through Mediabunny, for pixlift/host/browser/video_files.py.

/** @import * as Library from "mediabunny" */

// Each call from Python takes a turn of the event loop, so packets go there in batches.
const MOST_PACKETS = 64;
const MOST_BYTES = 1 << 20;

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

/**
 * A sound track's packets, or given a codec, those of its sound once that is encoded again.
 * @param {typeof Library} library @param {Library.InputAudioTrack} track
 * @param {Library.AudioEncodingConfig} [encoding]
 */
async function* soundOf(library, track, encoding) {
  if (!encoding) return yield* new library.EncodedPacketSink(track).packets();
  /** @type {Library.EncodedPacket[]} */
  const packets = [];
  const source = new library.AudioSampleSource({
    ...encoding,
    onEncodedPacket(packet, meta) {
      packets.push(packet);
      encoding.onEncodedPacket?.(packet, meta);
    },
  });
  const format = new library.MkvOutputFormat();
  const nowhere = new library.Output({ format, target: new library.NullTarget() });
  nowhere.addAudioTrack(source);
  try {
    await nowhere.start();
    for await (const sample of new library.AudioSampleSink(track).samples()) {
      await source.add(sample).finally(() => sample.close());
      yield* packets.splice(0);
    }
    await nowhere.finalize();
    yield* packets;
  } finally {
    if (nowhere.state === "started") await nowhere.cancel();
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
   * From now on `read` gives the first sound track, in microseconds, and in one of these codecs.
   * It resolves to what a muxer needs to know of it, or to nothing if that cannot be done.
   * @param {Library.AudioCodec[]} codecs
   */
  async useSound(codecs) {
    const [track] = await this.#input.getAudioTracks();
    let [codec, config] = [await track?.getCodec(), await track?.getDecoderConfig()];
    if (!(track && codec && config)) return;
    /** @type {Library.AudioEncodingConfig | undefined} */
    let encoding;
    if (!codecs.includes(codec)) {
      const transform = {
        sampleRate: 48000,
        numberOfChannels: Math.min(config.numberOfChannels, 2),
      };
      const quality = new this.#library.Quality({ bitrate: 128000 });
      const lossy = codecs.filter((name) => name === "aac" || name === "opus");
      // A decoder is asked for first, as in encoder.js.
      if (!(await track.canDecode())) return;
      codec = await this.#library.getFirstEncodableAudioCodec(lossy, { ...transform, quality });
      if (!codec) return;
      encoding = { codec, quality, transform };
      encoding.onEncodedPacket = (_, meta) => {
        config = meta?.decoderConfig ?? config;
      };
    }
    const packets = soundOf(this.#library, track, encoding);
    this.#endSound = () => packets.return().catch(() => {});
    let next = await packets.next(); // with which an encoder gives its configuration
    this.#packets = (async function* () {
      for (; !next.done; next = await packets.next()) {
        yield { packet: next.value, tick: next.value.microsecondTimestamp };
      }
    })();
    const { sampleRate, numberOfChannels, description = new ArrayBuffer() } = config;
    const header = new Uint8Array(/** @type {ArrayBuffer} */ (description));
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
