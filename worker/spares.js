// Buffers that the worker has handed back. Copying a frame into new memory takes several times as
// long as copying it into memory that has been touched before.

const SMALLEST = 1 << 16;
const MOST_BYTES = 64 << 20;
const MOST_BUFFERS = 4;

export class Spares {
  /** @type {ArrayBuffer[]} the oldest first */
  #buffers = [];

  /** @param {Uint8Array} bytes */
  copy(bytes) {
    const at = this.#buffers.findIndex(({ byteLength }) => byteLength === bytes.length);
    if (at < 0) return bytes.slice();
    const copy = new Uint8Array(this.#buffers.splice(at, 1)[0]);
    copy.set(bytes);
    return copy;
  }

  /** @param {ArrayBuffer[]} buffers */
  keep(buffers) {
    const worthIt = buffers.filter(
      ({ byteLength }) => byteLength >= SMALLEST && byteLength <= MOST_BYTES / 2,
    );
    this.#buffers = [...this.#buffers, ...worthIt].slice(-MOST_BUFFERS);
    while (this.#buffers.reduce((sum, { byteLength }) => sum + byteLength, 0) > MOST_BYTES)
      this.#buffers.shift();
  }
}
