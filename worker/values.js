// Values as JSON plus a list of attachments. pixlift/worker/values.py is the other end.

/** @typedef {{ new (buffer: ArrayBufferLike): ArrayBufferView, BYTES_PER_ELEMENT: number }} Typed */

/** @type {Record<string, Typed>} */
const TYPED_ARRAYS = {
  uint8: Uint8Array,
  int8: Int8Array,
  uint16: Uint16Array,
  int16: Int16Array,
  uint32: Uint32Array,
  int32: Int32Array,
  uint64: BigUint64Array,
  int64: BigInt64Array,
  float16: globalThis.Float16Array ?? Uint16Array,
  float32: Float32Array,
  float64: Float64Array,
  bool: Uint8Array,
};

/**
 * Unlike instanceof, this is right for objects from another frame too.
 * @param {unknown} value
 */
export const classOf = (value) => Object.prototype.toString.call(value).slice(8, -1);

/**
 * Our error, for whatever goes wrong while an argument is taken.
 * @param {string} what
 * @param {string} why
 * @param {unknown} [cause] the browser's own error
 */
export function unsendable(what, why, cause) {
  const said = cause ? ` (${cause})` : "";
  return new TypeError(`${what} cannot be sent to Python: ${why}${said}`, { cause });
}

/** @param {ArrayBufferView | ArrayBuffer} data */
export function viewOf(data) {
  try {
    if (!ArrayBuffer.isView(data)) return new Uint8Array(data);
    return new Uint8Array(
      /** @type {ArrayBuffer} */ (data.buffer),
      data.byteOffset,
      data.byteLength,
    );
  } catch (error) {
    throw unsendable("an array or an ImageData", "its buffer was detached by a transfer", error);
  }
}

/** @param {object} array what is taken for `{data, shape, dtype}` */
function refuseOtherKeys(array) {
  const others = Object.keys(array).filter((key) => !["data", "shape", "dtype"].includes(key));
  if (!others.length) return;
  throw unsendable(
    `an object with data, shape and ${JSON.stringify(others)}`,
    "it would arrive as an ndarray, which has no other keys. Put the array under a key of its " +
      "own, as in { image: { data, shape }, label }",
  );
}

/** @param {ArrayBufferView} data */
const dtypeOf = (data) =>
  classOf(data)
    .replace(/Big|Clamped|Array/g, "")
    .replace("DataView", "uint8")
    .toLowerCase();

/**
 * @param {ArrayBufferView} data
 * @param {number[]} [shape]
 * @param {string} [dtype]
 */
function describeArray(data, shape, dtype = dtypeOf(data)) {
  const carrier = { bool: "uint8", float16: "uint16" }[dtype];
  if (dtype !== dtypeOf(data) && carrier !== dtypeOf(data)) {
    throw new TypeError(`an array's dtype is "${dtype}", but its data is a ${classOf(data)}`);
  }
  const length = viewOf(data).length / TYPED_ARRAYS[dtype].BYTES_PER_ELEMENT;
  shape ??= [length];
  const whole = shape.every((side) => Number.isInteger(side) && side >= 0);
  if (!whole || shape.reduce((product, side) => product * side, 1) !== length) {
    throw new RangeError(`an array's shape is [${shape}], but its data has ${length} values`);
  }
  return { $: "array", dtype, shape };
}

/**
 * @typedef {object} Attacher
 * @property {(data: ArrayBufferView) => number} bytes
 * @property {(value: object) => object | undefined} other  A node, unless the value is plain.
 */

/**
 * @param {any} value
 * @param {Attacher} attach
 * @param {unknown[]} [parents]
 * @returns {unknown} something that JSON.stringify keeps whole
 */
export function encode(value, attach, parents = []) {
  const type = typeof value;
  if (value === null || value === undefined) return null;
  if (type === "bigint") return { $: "integer", text: String(value) };
  if (type === "number" && !Number.isFinite(value)) return { $: "float", text: String(value) };
  if (type === "string" || type === "number" || type === "boolean") return value;
  if (parents.includes(value)) throw new TypeError("an argument contains itself");
  const inner = (/** @type {unknown} */ item) => encode(item, attach, [...parents, value]);
  const kind = classOf(value);
  // The browser's own lists, such as a FileList, a NodeList or an HTMLCollection, count as arrays.
  const isList = /^Array$|List$|Collection$/.test(kind) && Symbol.iterator in value;
  if (isList) return Array.from(value, inner);
  if (kind === "Map") return { $: "map", items: Array.from(value, inner) };
  if (kind === "Set") return { $: "set", items: Array.from(value, inner) };
  if (kind === "ArrayBuffer") return inner(viewOf(value));
  if (kind === "Date" || kind === "URL") return value.toJSON();
  if (ArrayBuffer.isView(value)) return { ...describeArray(value), at: attach.bytes(value) };
  if (ArrayBuffer.isView(value.data) && Array.isArray(value.shape)) {
    refuseOtherKeys(value);
    return { ...describeArray(value.data, value.shape, value.dtype), at: attach.bytes(value.data) };
  }
  const node = type === "object" ? attach.other(value) : undefined;
  if (node) return node;
  if (kind.startsWith("DOMRect")) return inner(value.toJSON());
  if (kind !== "Object")
    throw new TypeError(`an argument of type ${kind} cannot be sent to Python`);
  return { $: "map", items: Object.entries(value).map(inner) };
}

/**
 * @param {string} text
 * @param {any[]} attachments
 */
export function decode(text, attachments) {
  /** @param {any} node @returns {unknown} */
  const revive = (node) => {
    if (Array.isArray(node)) return node.map(revive);
    switch (node?.$) {
      case "array": {
        const data = new TYPED_ARRAYS[node.dtype](attachments[node.at].buffer);
        return { data, shape: node.shape, dtype: node.dtype };
      }
      case "bytes":
      case "object":
        return attachments[node.at];
      case "float":
        return Number(node.text);
      case "integer":
        return BigInt(node.text);
      case "record":
        return Object.fromEntries(node.items.map(revive));
      case "map":
        return new Map(node.items.map(revive));
      case "set":
        return new Set(node.items.map(revive));
      default:
        return node;
    }
  };
  return revive(JSON.parse(text));
}
