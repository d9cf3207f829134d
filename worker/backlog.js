// The calls that Python has not finished with, and the memory that their arguments hold.

const MOST_BYTES = 1 << 30;
// So that a call such as "stop" gets through however much is waiting.
const NEVER_REFUSED_BYTES = 4 << 10;

export class Backlog {
  /** @type {Map<number, number>} from a call's id to its bytes */
  #calls = new Map();
  #bytes = 0;

  get isEmpty() {
    return !this.#calls.size;
  }

  /** Counts bytes that a call is about to take, or throws. @param {number} id @param {number} bytes */
  add(id, bytes) {
    const before = this.#calls.get(id) ?? 0;
    if (this.#bytes - before >= MOST_BYTES && before + bytes > NEVER_REFUSED_BYTES) {
      throw new RangeError(
        `too many calls are waiting for Python: their arguments fill the ${MOST_BYTES >> 30} GiB limit. ` +
          "Await earlier calls before making more, or stream a video with live()",
      );
    }
    this.#calls.set(id, before + bytes);
    this.#bytes += bytes;
  }

  /** @param {number} id */
  remove(id) {
    this.#bytes -= this.#calls.get(id) ?? 0;
    this.#calls.delete(id);
  }
}
