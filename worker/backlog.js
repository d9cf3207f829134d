// The calls that Python has not finished with, and the memory that their arguments hold.

const MOST_BYTES = 1 << 30;
// So that a call such as "stop" gets through however much is waiting.
const NEVER_REFUSED_BYTES = 4 << 10;
// Aborted calls hold their memory until the worker is free to drop them. Some are overlooked, so
// that aborting makes room at once.
const OVERLOOKED_BYTES = MOST_BYTES / 4;

export class Backlog {
  /** @type {Map<number, number>} from a call's id to its bytes */
  #calls = new Map();
  /** @type {Set<number>} */
  #aborted = new Set();
  #bytes = 0;
  #abortedBytes = 0;

  get isEmpty() {
    return !this.#calls.size;
  }

  /**
   * Counts bytes that a call is about to take, or throws.
   * @param {number} id
   * @param {number} bytes
   */
  add(id, bytes) {
    const before = this.#calls.get(id) ?? 0;
    const others = this.#bytes - before - Math.min(this.#abortedBytes, OVERLOOKED_BYTES);
    if (others >= MOST_BYTES && before + bytes > NEVER_REFUSED_BYTES) {
      throw new RangeError(
        `too many calls are waiting for Python: their arguments fill the ${MOST_BYTES >> 30} GiB ` +
          "limit. Await earlier calls before making more, or stream a video with live()",
      );
    }
    this.#calls.set(id, before + bytes);
    this.#bytes += bytes;
  }

  /** @param {number} id */
  abort(id) {
    if (!this.#calls.has(id)) return;
    this.#aborted.add(id);
    this.#abortedBytes += this.#calls.get(id) ?? 0;
  }

  /** @param {number} id */
  remove(id) {
    const bytes = this.#calls.get(id) ?? 0;
    this.#calls.delete(id);
    this.#bytes -= bytes;
    if (this.#aborted.delete(id)) this.#abortedBytes -= bytes;
  }
}
