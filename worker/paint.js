// WebKitGTK gives up converting a video frame after 200 ms, as it may on a busy machine, and
// `drawImage` then draws nothing and throws nothing. pixlift.host.browser.canvas has the same guard.
const SUSPECT_MS = 190;
const TRIES = 10;

/**
 * Fills an empty canvas with a video or a frame.
 * @param {CanvasRenderingContext2D | OffscreenCanvasRenderingContext2D} context
 * @param {CanvasImageSource} source
 */
export function paint(context, source) {
  const { width, height } = context.canvas;
  for (let tried = 0; tried < TRIES; tried++) {
    const start = performance.now();
    context.drawImage(source, 0, 0, width, height);
    if (performance.now() - start < SUSPECT_MS) return;
    if (context.getImageData(0, 0, width, height).data.some(Boolean)) return;
  }
  throw new DOMException("the browser is too slow to draw this video frame", "TimeoutError");
}
