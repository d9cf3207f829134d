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

export class Demuxer {
  #input;
  #packets;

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
    this.#input.dispose();
  }
}
