// Reading a video: for a page that feeds a worker, and for Python wherever it runs. Frames are
// pulled and never pushed, so a slow consumer misses frames and nothing queues.
// Where there is no site, pixlift/host/browser/site.py evaluates this file. So it imports nothing,
// and its last statement has all its exports.

/**
 * A picture that its receiver must close, and if it is of a video, the second at which it was
 * shown and the URL of its file.
 * @typedef {{ picture: VideoFrame | ImageBitmap, time: number | undefined, url: string | undefined }} Taken
 */

const HAVE_CURRENT_DATA = 2;
// How soon the end of a video is noticed, and its next frame where the browser does not announce it.
const ANNOUNCED_POLL_MS = 100;
const UNANNOUNCED_POLL_MS = 16;
const FIRST_FRAME_MS = 5000;
const USUAL_DURATION_US = 50_000;
const SUSPECT_MS = 190;
const PAINT_TRIES = 10;

/**
 * Draws a video or a frame on an empty canvas. WebKitGTK gives up converting one after 200 ms, as
 * it may on a busy machine, and then draws nothing and throws nothing. Only the time tells that
 * from a frame that is transparent.
 * @param {CanvasRenderingContext2D | OffscreenCanvasRenderingContext2D} context
 * @param {CanvasImageSource} source
 */
function paint(
  context,
  source,
  x = 0,
  y = 0,
  width = context.canvas.width,
  height = context.canvas.height,
) {
  const { canvas } = context;
  for (let tried = 0; tried < PAINT_TRIES; tried++) {
    const start = performance.now();
    context.drawImage(source, x, y, width, height);
    if (performance.now() - start < SUSPECT_MS) return;
    if (context.getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean)) return;
  }
  throw new DOMException("the browser is too slow to draw this video frame", "TimeoutError");
}

/** Whether it is the frame that a seek is going to. @param {VideoFrame} frame @param {number} seconds */
function covers({ timestamp, duration }, seconds) {
  const since = Math.round(seconds * 1e6) - timestamp;
  // WebKit gives a frame no duration, so there a seek counts as unfinished until `seeked`.
  return since >= 0 && since < (duration ?? 0);
}

/** @param {CanvasImageSource} source @param {number} width @param {number} height */
function drawn(source, width, height) {
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const context = /** @type {CanvasRenderingContext2D} */ (
    canvas.getContext("2d", { willReadFrequently: true })
  );
  paint(context, source);
  return context;
}

/** A few of its pixels. @param {CanvasImageSource} source */
const thumbnail = (source) =>
  new Uint32Array(drawn(source, 8, 8).getImageData(0, 0, 8, 8).data.buffer);

/** How far apart two thumbnails are. @param {Uint32Array} one @param {Uint32Array} other */
function distance(one, other) {
  const [a, b] = [new Uint8Array(one.buffer), new Uint8Array(other.buffer)];
  return a.reduce((sum, value, i) => sum + Math.abs(value - b[i]), 0);
}

/** @param {HTMLVideoElement} video */
function drawsSomething(video) {
  try {
    return thumbnail(video).some(Boolean);
  } catch {
    return false;
  }
}

/**
 * Whether reading it gives the frame of its current time. `readyState` does not tell: Chromium's
 * runs both ahead of the frame and behind it, and during a seek every browser has the old frame.
 * @param {HTMLVideoElement} video
 */
function hasFrame(video) {
  if (!video.readyState || !video.videoWidth) return false;
  let isCurrent = !video.seeking;
  try {
    if (globalThis.VideoFrame) {
      const frame = new VideoFrame(video);
      isCurrent ||= covers(frame, video.currentTime);
      frame.close();
    }
  } catch (error) {
    if (Object(error).name === "InvalidStateError") {
      // A video that has only preloaded decodes no frame until something asks for one.
      video.cancelVideoFrameCallback?.(video.requestVideoFrameCallback(() => {}));
      return false;
    }
  }
  return isCurrent && (video.readyState >= HAVE_CURRENT_DATA || drawsSomething(video));
}

/**
 * The frame that it shows now. One that says it has loaded is given a moment to decode it.
 * @param {HTMLVideoElement} video
 */
async function currentFrame(video) {
  const deadline = performance.now() + FIRST_FRAME_MS;
  while (!hasFrame(video)) {
    if (video.seeking)
      throw new DOMException("it is seeking; wait for its seeked event", "NoFrameError");
    if (video.readyState < HAVE_CURRENT_DATA || performance.now() > deadline) {
      throw new DOMException("it has no frame yet; wait for its loadeddata event", "NoFrameError");
    }
    await new Promise((resolve) => setTimeout(resolve, UNANNOUNCED_POLL_MS));
  }
  return takeFrame(video);
}

/** @type {WeakMap<HTMLVideoElement, string>} to the URL of a file that was found to have no rotation */
const unrotated = new WeakMap();

/**
 * Only Chromium's frames carry their rotation. Elsewhere, planes are worth a comparison with what
 * the video draws, which tells nothing of a picture that is the same upside down.
 * @param {VideoFrame} frame
 * @param {HTMLVideoElement} video
 */
function isUpright(frame, video) {
  if (frame.displayWidth !== video.videoWidth || frame.displayHeight !== video.videoHeight)
    return false;
  if (Reflect.has(frame, "rotation")) return true;
  // A phone may be turned at any moment, and its size stays as it was.
  if (video.srcObject) {
    const [stored, shown] = [thumbnail(frame), thumbnail(video)];
    return distance(stored, shown) <= distance(stored.reverse(), shown);
  }
  if (unrotated.get(video) === video.currentSrc) return true;
  if (!/^(I4|NV)/.test(frame.format ?? "")) return false;
  const [stored, shown] = [thumbnail(frame), thumbnail(video)];
  if (String(stored) !== String(shown) || String(stored) === String(shown.reverse())) return false;
  unrotated.set(video, video.currentSrc);
  return true;
}

/** @param {HTMLVideoElement} video */
function uprightFrame(video) {
  const frame = new VideoFrame(video);
  if (isUpright(frame, video)) return frame;
  const { timestamp } = frame;
  frame.close();
  return new VideoFrame(drawn(video, video.videoWidth, video.videoHeight).canvas, { timestamp });
}

/**
 * A VideoFrame only refers to the decoded picture, where a bitmap converts it.
 * @param {HTMLVideoElement} video
 */
const takeFrame = async (video) =>
  globalThis.VideoFrame ? uprightFrame(video) : createImageBitmap(video);

/**
 * The second at which a picture was shown, if its source is a video or a frame. A frame's stamp is
 * exact, where a video's clock may be a frame off. But Firefox does not stamp them, and WebKit's
 * stamps ignore a file's edits, so a stamp counts only if it is that near to the clock.
 * @param {any} picture
 * @param {any} source
 * @returns {number | undefined}
 */
function timeOf({ timestamp, duration }, { currentTime = timestamp && timestamp / 1e6 }) {
  const isNear = Math.abs(timestamp - currentTime * 1e6) < (duration || USUAL_DURATION_US);
  return isNear ? timestamp / 1e6 : currentTime;
}

/** @param {Taken["picture"]} picture @param {any} source @returns {Taken} */
const takenOf = (picture, source) => ({
  picture,
  time: timeOf(picture, source),
  url: source.videoWidth && source.currentSrc,
});

/** One loop's frames. A stream plays in a video of the feed's own, until the feed is closed. */
class Feed {
  #video;
  #ownsVideo;
  /** @type {unknown} why a stream did not play */
  #refusal;
  /** @type {Taken | undefined} */
  #last;
  #isClosed = false;
  #isPresented = false;
  #request = 0;
  #time = -1;
  #wake = () => {};

  /** @param {HTMLVideoElement | MediaStream} source */
  constructor(source) {
    this.#video = "getVideoTracks" in source ? document.createElement("video") : source;
    this.#ownsVideo = this.#video !== source;
    if (!this.#ownsVideo) return;
    Object.assign(this.#video, { muted: true, playsInline: true, srcObject: source });
    this.#video.play().catch((error) => {
      this.#refusal = error;
    });
  }

  /** Throws if the video has failed. */
  #hasEnded() {
    const { error, srcObject: stream, ended, networkState } = this.#video;
    if (error) throw new DOMException(`the video is broken: ${error.message}`, "BrokenVideoError");
    if (!(stream && "getVideoTracks" in stream)) {
      const wasUnloaded = this.#last && !stream && !networkState;
      return ended || wasUnloaded;
    }
    if (stream.getVideoTracks().every((track) => track.readyState === "ended")) return true;
    if (!this.#refusal) return false;
    throw new DOMException(
      `the browser refused to play the MediaStream (${this.#refusal}). Start after a click, ` +
        "or pass a video that is playing it",
      "BrokenVideoError",
    );
  }

  /** @returns {Promise<Taken | null>} the newest frame that is not given out yet, or null at the end */
  async next() {
    const video = this.#video;
    while (!(this.#isClosed || this.#hasEnded())) {
      if (
        (this.#request ? this.#isPresented : video.currentTime !== this.#time) &&
        hasFrame(video)
      ) {
        // A stamp may be ahead of the clock, and yet times go back only where the video does.
        const earliest = (video.currentTime >= this.#time && this.#last?.time) || 0;
        this.#time = video.currentTime;
        this.#isPresented = false;
        this.#request = video.requestVideoFrameCallback?.(() => {
          this.#isPresented = true;
          this.#wake();
        });
        this.#last = takenOf(await takeFrame(video), video);
        this.#last.time = Math.max(earliest, Number(this.#last.time));
        if (!this.#isClosed) return this.#last;
        this.#last.picture.close();
      }
      await new Promise((resolve) => {
        this.#wake = () => resolve(undefined);
        setTimeout(
          resolve,
          this.#request && !this.#isPresented ? ANNOUNCED_POLL_MS : UNANNOUNCED_POLL_MS,
        );
      });
    }
    return null;
  }

  close() {
    this.#isClosed = true;
    this.#last?.picture.close(); // in case its loop had stopped waiting for it
    if (this.#request) this.#video.cancelVideoFrameCallback(this.#request);
    if (this.#ownsVideo) this.#video.srcObject = null;
  }
}

export { currentFrame, Feed, hasFrame, paint, takenOf, timeOf, uprightFrame };
