// A camera or a decoder has only a few buffers, and stalls while VideoFrames refer to them all.

import { Spares } from "./spares.js";
import { paint } from "./video.js";

const spares = new Spares();

/** @param {VideoFrame} frame */
const isRgb = ({ format }) => /^(RGB|BGR)/.test(format ?? "");

/** What decides, beside its bytes, how a frame is read. @param {VideoFrame} frame */
function traitsOf(frame) {
  const { format, displayWidth, displayHeight, rotation, flip, colorSpace } = Object(frame);
  // pixlift reads planes that name no matrix as BT.601, and a copy would be given BT.709.
  const matrix = colorSpace.matrix ?? (isRgb(frame) ? "rgb" : "smpte170m");
  const space = { ...colorSpace.toJSON(), matrix, fullRange: Boolean(colorSpace.fullRange) };
  return { format, displayWidth, displayHeight, rotation, flip, colorSpace: space };
}

/** @param {Uint8Array} rgba */
function isOpaque(rgba) {
  let alphas = 255;
  for (let at = 3; at < rgba.length; at += 4) alphas &= rgba[at];
  return alphas === 255;
}

/** @param {VideoFrame} frame */
async function copyBytes(frame) {
  const traits = traitsOf(frame);
  const { width: codedWidth, height: codedHeight } = Object(frame.visibleRect);
  // WebKit scrambles the chroma of such a frame, which no camera gives.
  if (traits.format === "NV12" && (codedWidth % 2 || codedHeight % 2)) return frame;
  const planes = spares.take(frame.allocationSize());
  const layout = await frame.copyTo(planes);
  // A copy would not know whether its colours are premultiplied. No decoder's buffer is like this.
  if (/^(RGB|BGR)A/.test(traits.format) && !isOpaque(planes)) return frame;
  const copy = new VideoFrame(planes, { ...traits, timestamp: 0, codedWidth, codedHeight, layout });
  spares.keep([planes.buffer]);
  if (JSON.stringify(traitsOf(copy)) === JSON.stringify(traits)) return copy;
  copy.close();
  return frame;
}

/**
 * For a frame whose bytes cannot be had, and which ops would have to draw anyway.
 * @param {VideoFrame} frame
 */
async function copyDrawn(frame) {
  const canvas = new OffscreenCanvas(frame.displayWidth, frame.displayHeight);
  // WebKit makes a frame of other pixels from a canvas or a bitmap that lies on the GPU.
  const context = canvas.getContext("2d", { willReadFrequently: true });
  if (!context) return frame;
  paint(context, frame);
  return new VideoFrame(canvas, { timestamp: 0 });
}

/**
 * A frame with the pixels of this one, but not its time, in memory of its own. Keep only that.
 * Where the browser cannot make one, it is the frame itself: a stall is better than other pixels.
 * @param {VideoFrame} frame
 */
export async function unpooled(frame) {
  const { matrix, primaries, transfer } = Object(frame.colorSpace);
  // Drawing it would map its tones in the browser's way.
  if (!frame.format && (transfer === "hlg" || transfer === "pq")) return frame;
  // Where WebCodecs has no name for the matrix of its planes, only the browser knows it.
  const hasBytes = isRgb(frame) || (frame.format && (matrix || !primaries));
  const copy = await (hasBytes ? copyBytes(frame) : copyDrawn(frame)).catch(() => frame);
  if (copy !== frame) frame.close();
  return copy;
}
