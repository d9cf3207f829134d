// Taking the picture that an img, a canvas, a video, a bitmap or a frame shows now.
import { classOf, unsendable } from "./values.js";
import { currentFrame } from "./video.js";

/** @typedef {ImageBitmap | VideoFrame} Picture */

const MOST_PIXELS_DRAWN = 1024 * 1024;
const CLOSED = "it has been closed or transferred";
const NO_PIXELS = "it has no size, or is too large, or has been transferred";
const FOREIGN =
  "it holds pixels from another origin. Set crossOrigin = 'anonymous' on the img or video " +
  "before its src, and have that server send Access-Control-Allow-Origin";

/**
 * What to call each class, why one may have no size, and why the browser may fail to read it.
 * @type {Record<string, { what: string, empty?: string, unreadable?: string }>}
 */
const KINDS = {
  HTMLImageElement: {
    what: "an img",
    empty: "it is broken or still loading; await img.decode() first",
    unreadable: "its file is damaged or cut short; load a whole one",
  },
  HTMLVideoElement: { what: "a video" },
  HTMLCanvasElement: { what: "a canvas", unreadable: NO_PIXELS },
  OffscreenCanvas: { what: "an OffscreenCanvas", unreadable: NO_PIXELS },
  ImageBitmap: { what: "an ImageBitmap", empty: CLOSED },
  VideoFrame: { what: "a VideoFrame", empty: CLOSED },
};

/** @param {unknown} value */
export const isPicture = (value) => Object.hasOwn(KINDS, classOf(value));

/** Its size as RGBA. @param {any} source */
export function bytesOf(source) {
  const width = source.naturalWidth ?? source.videoWidth ?? source.codedWidth ?? source.width;
  const height = source.naturalHeight ?? source.videoHeight ?? source.codedHeight ?? source.height;
  const { what, empty } = KINDS[classOf(source)];
  if (empty && (!width || source.complete === false)) throw unsendable(what, empty);
  return 4 * width * height;
}

/**
 * An img at its natural size, as Python on a page reads it. Every browser draws an SVG that lacks a
 * width or a height properly, and none makes a true bitmap of it. Nothing tells an SVG from a photo,
 * so an img is drawn unless it is large, and its bitmap has the right size.
 * @param {HTMLImageElement} img
 */
async function takeImg(img) {
  const { naturalWidth: width, naturalHeight: height, src } = img;
  if (width * height > MOST_PIXELS_DRAWN) {
    const bitmap = await createImageBitmap(img).catch(() => undefined);
    if (bitmap?.width === width && bitmap.height === height) return bitmap;
    bitmap?.close();
    if (img.src !== src) throw new DOMException("its src changed as it was read", "NoFrameError");
  }
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  canvas.getContext("2d", { willReadFrequently: true })?.drawImage(img, 0, 0, width, height);
  // Chromium draws a damaged file without a word. This refuses that, and takes any SVG.
  (await createImageBitmap(img, { resizeWidth: 1, resizeHeight: 1 })).close();
  return createImageBitmap(canvas);
}

/** @param {any} source @returns {Promise<Picture> | Picture} */
function take(source) {
  switch (classOf(source)) {
    case "HTMLImageElement":
      return takeImg(source);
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
  const { what, unreadable = "the browser cannot read it" } = KINDS[classOf(source)];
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
    throw unsendable(what, isForeign ? FOREIGN : unreadable, error);
  }
}
