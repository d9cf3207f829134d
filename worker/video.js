// The page's end of live video. The worker asks for each frame, so none ever waits in a queue.
// pixlift.browser.sources.feeds does the same for Python on a page, and one suite tests both.

const HAVE_CURRENT_DATA = 2;
// How soon the end of a video is noticed, and its next frame where the browser does not announce it.
const ANNOUNCED_POLL_MS = 100;
const UNANNOUNCED_POLL_MS = 16;
const FIRST_FRAME_MS = 5000;

/** Whether it is the frame that a seek is going to. @param {VideoFrame} frame @param {number} seconds */
function covers({ timestamp, duration }, seconds) {
  const since = Math.round(seconds * 1e6) - timestamp;
  return since >= 0 && since < (duration ?? 0);
}

/** @param {HTMLVideoElement} video */
function drawsSomething(video) {
  const canvas = Object.assign(document.createElement("canvas"), { width: 1, height: 1 });
  const context = canvas.getContext("2d", { willReadFrequently: true });
  try {
    context?.drawImage(video, 0, 0, 1, 1);
    return Boolean(context?.getImageData(0, 0, 1, 1).data[3]);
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
export async function currentFrame(video) {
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

/**
 * An upright frame. A VideoFrame only refers to the decoded picture, where a bitmap converts it.
 * @param {HTMLVideoElement} video
 */
async function takeFrame(video) {
  if (!globalThis.VideoFrame) return createImageBitmap(video);
  const frame = new VideoFrame(video);
  const { videoWidth: width, videoHeight: height } = video;
  const { displayWidth, displayHeight, timestamp } = frame;
  const isSameSize = displayWidth === width && displayHeight === height;
  if (isSameSize && (Reflect.has(frame, "rotation") || video.srcObject)) return frame;
  // This browser's frames leave out a file's rotation, and only drawing the video applies it.
  frame.close();
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  canvas.getContext("2d", { willReadFrequently: true })?.drawImage(video, 0, 0, width, height);
  return new VideoFrame(canvas, { timestamp });
}

export class Live {
  /** @param {HTMLVideoElement | MediaStream} source */
  constructor(source) {
    this.source = source;
  }
}

/** A video or a stream, which any number of loops can read. */
export class Feed {
  /** @type {Map<unknown, Reader>} */
  #readers = new Map();
  /** @type {unknown} why a stream did not play */
  #refusal;
  #owned;

  /** @param {HTMLVideoElement | MediaStream} source */
  constructor(source) {
    this.#owned = "getVideoTracks" in source;
    if (!("getVideoTracks" in source)) {
      this.video = source;
      return;
    }
    if (!source.getVideoTracks().length) throw new TypeError("the MediaStream has no video track");
    this.video = document.createElement("video");
    Object.assign(this.video, { muted: true, playsInline: true, srcObject: source });
    this.video.play().catch((error) => {
      this.#refusal = error;
    });
  }

  /** Throws if the video has failed. @param {boolean} hasBegun whether it has given a frame */
  hasEnded(hasBegun) {
    const { error, srcObject: stream, ended, networkState } = this.video;
    if (error) throw new DOMException(`the video is broken: ${error.message}`, "BrokenVideoError");
    if (!(stream && "getVideoTracks" in stream)) {
      const wasUnloaded = hasBegun && !stream && !networkState;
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

  /** The reader for one loop. @param {unknown} [loop] */
  open(loop = Symbol()) {
    const reader = this.#readers.get(loop) ?? new Reader(this, () => this.#readers.delete(loop));
    this.#readers.set(loop, reader);
    return reader;
  }

  close() {
    for (const reader of this.#readers.values()) reader.close();
    if (this.#owned) this.video.srcObject = null;
  }
}

/** How far one loop has come. */
class Reader {
  #feed;
  #onClose;
  #closed = false;
  #presented = true;
  #request = 0;
  #time = -1;
  #wake = () => {};

  /** @param {Feed} feed @param {() => void} onClose */
  constructor(feed, onClose) {
    this.#feed = feed;
    this.#onClose = onClose;
  }

  /** The newest frame that has not been given out yet, or null at the end. */
  async next() {
    const { video } = this.#feed;
    const announces = Boolean(video.requestVideoFrameCallback);
    while (!(this.#closed || this.#feed.hasEnded(this.#time >= 0))) {
      if ((announces ? this.#presented : video.currentTime !== this.#time) && hasFrame(video)) {
        this.#time = video.currentTime;
        if (announces) this.#watch();
        return takeFrame(video);
      }
      await new Promise((resolve) => {
        this.#wake = () => resolve(undefined);
        setTimeout(
          resolve,
          announces && !this.#presented ? ANNOUNCED_POLL_MS : UNANNOUNCED_POLL_MS,
        );
      });
    }
    return null;
  }

  #watch() {
    this.#presented = false;
    this.#request = this.#feed.video.requestVideoFrameCallback(() => {
      this.#presented = true;
      this.#wake();
    });
  }

  close() {
    this.#closed = true;
    if (this.#request) this.#feed.video.cancelVideoFrameCallback(this.#request);
    this.#onClose();
  }
}
