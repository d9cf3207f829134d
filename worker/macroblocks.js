// H.264 codes whole blocks of 16×16 pixels. OpenH264 fills those at the edges with black, which
// tints the pixels beside it. So we fill them, and have the stream say how much of it to show.

/** @typedef {{ height: number, width: number }} Size both sides are even */

const SEQUENCE_HEADER = 7; // a type of NAL unit
const HIGH_PROFILE = 100;

/** @param {Size} size */
export const inWholeBlocks = ({ height, width }) => ({
  height: Math.ceil(height / 16) * 16,
  width: Math.ceil(width / 16) * 16,
});

/**
 * Y, U and V, with their last rows and columns repeated.
 * @param {Uint8Array} planes @param {Size} size @param {Uint8Array} out
 */
export function fillBlocks(planes, size, out) {
  const whole = inWholeBlocks(size);
  let [from, to] = [0, 0];
  for (const shift of [0, 1, 1]) {
    const [height, width, stride] = [
      size.height >> shift,
      size.width >> shift,
      whole.width >> shift,
    ];
    for (let row = 1; row <= whole.height >> shift; row++, to += stride) {
      out.set(planes.subarray(from, from + width), to);
      out.fill(planes[from + width - 1] ?? 0, to + width, to + stride);
      if (row < height) from += width;
    }
    from += width;
  }
  return out;
}

/** @param {number} value @param {number} count */
const field = (value, count) => value.toString(2).padStart(count, "0");
/** @param {number} value */
const golomb = (value) => field(value + 1, 2 * (value + 1).toString(2).length - 1);

/**
 * A sequence parameter set of progressive 4:2:0 video, with another crop.
 * @param {Uint8Array} unit @param {Size} size
 */
function cropSequence(unit, { height, width }) {
  const escaped = String.fromCharCode(...unit);
  const bytes = [...escaped.replaceAll("\0\0\x03", "\0\0")];
  const bits = bytes.map((byte) => field(byte.charCodeAt(0), 8)).join("");
  let at = 32;
  const flag = () => bits[at++] === "1";
  /** Reads so many Exp-Golomb numbers, and gives the last. */
  const number = (count = 1) => {
    let start = at;
    for (let i = 0; i < count; i++) {
      start = at;
      at += 2 * (bits.indexOf("1", at) - at) + 1;
    }
    return Number.parseInt(bits.slice(start, at), 2) - 1;
  };
  number();
  if ((unit[1] ?? 0) >= HIGH_PROFILE) {
    number(3); // the chroma format and the depths
    flag();
    for (let list = flag() ? 0 : 8; list < 8; list++) {
      for (let left = flag() ? (list < 6 ? 16 : 64) : 0, scale = 8; left && scale; left--) {
        const code = number();
        scale = (scale + (code % 2 ? code + 1 : -code) / 2) & 255;
      }
    }
  }
  const orderType = number(2);
  if (orderType === 0) number();
  if (orderType === 1) {
    flag();
    number(number(3));
  }
  number(); // of reference frames
  flag();
  const [right, bottom] = [width, height].map((side) => golomb(8 * (number() + 1) - side / 2));
  at += 2;
  const head = bits.slice(0, at);
  if (flag()) number(4); // the encoder's own crop
  const text = `${head}1${golomb(0)}${right}${golomb(0)}${bottom}${bits.slice(at)}`;
  /** @type {number[]} */
  const out = [];
  for (let i = 0; i <= text.lastIndexOf("1"); i += 8) {
    const byte = Number.parseInt(text.slice(i, i + 8).padEnd(8, "0"), 2);
    if (byte <= 3 && out.at(-1) === 0 && out.at(-2) === 0) out.push(3);
    out.push(byte);
  }
  return out;
}

/**
 * @param {Uint8Array} data has `count` NAL units from `at` on, each after its length
 * @param {Size} size @param {number} at @param {number} lengthBytes
 */
function cropUnits(data, size, at, lengthBytes, count = Infinity) {
  let units = data;
  for (let i = 0; i < count && at < units.length; i++) {
    const start = at + lengthBytes;
    let length = units.subarray(at, start).reduce((sum, byte) => 256 * sum + byte);
    if (((units[start] ?? 0) & 31) === SEQUENCE_HEADER) {
      const unit = cropSequence(units.subarray(start, start + length), size);
      const head = [...units.subarray(0, start - 2), unit.length >> 8, unit.length & 255, ...unit];
      const tail = units.subarray(start + length);
      units = new Uint8Array(head.length + tail.length);
      units.set(head);
      units.set(tail, head.length);
      length = unit.length;
    }
    at = start + length;
  }
  return units;
}

/** @param {Uint8Array} record a decoder's configuration, as in an MP4 @param {Size} size */
export const cropConfig = (record, size) => cropUnits(record, size, 6, 2, (record[5] ?? 0) & 31);

/**
 * Some encoders repeat the sequence parameter set in each key frame.
 * @param {Uint8Array} packet @param {Uint8Array} record @param {Size} size
 */
export const cropKeyFrame = (packet, record, size) =>
  cropUnits(packet, size, 0, ((record[4] ?? 0) & 3) + 1);
