// A camera or a decoder has only a few buffers, and stalls while VideoFrames refer to them all.
import { paint } from "./paint.js";
import { Spares } from "./spares.js";

const spares = new Spares();

/** What decides, beside its bytes, how a frame is read. @param {VideoFrame} frame */
function traitsOf(frame) {
  const { format, displayWidth, displayHeight, rotation, flip, colorSpace } = Object(frame);
  // pixlift reads a frame that names no matrix as BT.601, and a copy would be given BT.709.
  const [matrix, fullRange] = [colorSpace.matrix ?? "smpte170m", Boolean(colorSpace.fullRange)];
  const space = { ...colorSpace.toJSON(), matrix, fullRange };
  return { format, displayWidth, displayHeight, rotation, flip, colorSpace: space };
}

/** @param {VideoFrame} frame */
const timesOf = ({ timestamp, duration }) => ({ timestamp, duration: duration ?? undefined });

/** @param {VideoFrame} frame */
async function copyPlanes(frame) {
  const traits = traitsOf(frame);
  const { width: codedWidth, height: codedHeight } = Object(frame.visibleRect);
  // WebKit scrambles the chroma of such a frame, which no camera gives.
  if (traits.format === "NV12" && (codedWidth % 2 || codedHeight % 2)) return frame;
  const planes = spares.take(frame.allocationSize());
  const layout = await frame.copyTo(planes);
  const copy = new VideoFrame(planes, {
    ...traits,
    ...timesOf(frame),
    codedWidth,
    codedHeight,
    layout,
  });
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
  return new VideoFrame(canvas, timesOf(frame));
}

/**
 * A frame that ops read as they would this one, in memory of its own. The caller keeps only that.
 * Where the browser cannot make one, it is the frame itself: a stall is better than other pixels.
 * @param {VideoFrame} frame
 */
export async function unpooled(frame) {
  // RGB has been converted or drawn, and a copy would not know whether it is premultiplied.
  if (/^(RGB|BGR)/.test(frame.format ?? "")) return frame;
  const copy = await (frame.format ? copyPlanes(frame) : copyDrawn(frame)).catch(() => frame);
  if (copy !== frame) frame.close();
  return copy;
}
