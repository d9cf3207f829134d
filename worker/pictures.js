// Taking the picture that an img, a canvas, a video, a bitmap or a frame shows now.
import { classOf, unsendable } from "./values.js";
import { currentFrame } from "./video.js";

/** @typedef {ImageBitmap | VideoFrame} Picture */

const NO_SIZE = "it has no pixels. It was given no size, or has been transferred";
const CLOSED = "it has been closed or transferred";

/** By class: what to call it, why it may have no size, and why the browser may not read it. */
const KINDS = new Map([
  [
    "HTMLImageElement",
    [
      "an img",
      "it is broken or still loading; await img.decode() first",
      "its file is damaged or cut short; load a whole one",
    ],
  ],
  ["HTMLVideoElement", ["a video", "it has no frame yet; wait for its loadeddata event"]],
  ["HTMLCanvasElement", ["a canvas", NO_SIZE]],
  ["OffscreenCanvas", ["an OffscreenCanvas", NO_SIZE]],
  ["ImageBitmap", ["an ImageBitmap", CLOSED]],
  ["VideoFrame", ["a VideoFrame", CLOSED]],
]);

/** @param {unknown} value */
export const isPicture = (value) => KINDS.has(classOf(value));

/** Its bytes as RGBA. Throws if it has none. @param {any} source */
export function bytesOf(source) {
  const width = source.naturalWidth ?? source.videoWidth ?? source.codedWidth ?? source.width;
  const height = source.naturalHeight ?? source.videoHeight ?? source.codedHeight ?? source.height;
  if (width && height && source.complete !== false) return 4 * width * height;
  const [what, why] = KINDS.get(classOf(source)) ?? [];
  throw unsendable(what, why);
}

/** @param {any} source @returns {Promise<Picture> | Picture} */
function take(source) {
  switch (classOf(source)) {
    case "HTMLVideoElement":
      return currentFrame(source);
    case "VideoFrame":
      return source.clone();
    case "ImageBitmap":
      return structuredClone(source);
    default:
      return createImageBitmap(source);
  }
}

/**
 * A picture of our own, which can be moved to the worker. It is taken before this first awaits.
 * @param {any} source
 * @returns {Promise<Picture>}
 */
export async function capture(source) {
  const [what, , unreadable = "the browser cannot read it"] = KINDS.get(classOf(source)) ?? [];
  let picture;
  try {
    picture = await take(source);
    // A bitmap from another origin fails only when it is moved, so try that while nothing is lost.
    return "format" in picture ? picture : structuredClone(picture, { transfer: [picture] });
  } catch (error) {
    picture?.close();
    const { name, message } = Object(error);
    if (name === "NoFrameError") throw unsendable(what, message);
    const isForeign = name === "SecurityError" || name === "DataCloneError";
    const foreign =
      "it holds pixels from another origin. Set crossOrigin = 'anonymous' on the img or video " +
      "before its src, and have that server send Access-Control-Allow-Origin";
    throw unsendable(what, isForeign ? foreign : unreadable, error);
  }
}
