// Buffers to use again. Copying a frame into new memory takes several times as
// long as copying it into memory that has been touched before.

const SMALLEST = 1 << 16;
const MOST_BYTES = 64 << 20;
const MOST_BUFFERS = 4;

/** Now, since an idle page may not collect its garbage for minutes. @param {ArrayBuffer} [buffer] */
const free = (buffer) => buffer?.transfer?.(0);

export class Spares {
  /** @type {ArrayBuffer[]} the oldest first */
  #buffers = [];

  /** Bytes of any value. @param {number} length */
  take(length) {
    const at = this.#buffers.findIndex(({ byteLength }) => byteLength === length);
    return at < 0 ? new Uint8Array(length) : new Uint8Array(this.#buffers.splice(at, 1)[0]);
  }

  /** @param {Uint8Array} bytes */
  copy(bytes) {
    const copy = this.take(bytes.length);
    copy.set(bytes);
    return copy;
  }

  /** @param {ArrayBuffer[]} buffers which nothing else uses any more */
  keep(buffers) {
    for (const buffer of buffers) {
      if (buffer.byteLength > MOST_BYTES / 2) free(buffer);
      else if (buffer.byteLength >= SMALLEST) this.#buffers.push(buffer);
    }
    const total = () => this.#buffers.reduce((sum, { byteLength }) => sum + byteLength, 0);
    while (this.#buffers.length > MOST_BUFFERS || total() > MOST_BYTES) free(this.#buffers.shift());
  }
}
