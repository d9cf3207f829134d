// The page's end of live video. The worker asks for each frame, so none ever waits in a queue.
// pixlift.browser.sources.feeds does the same for Python on a page, and one suite tests both.

const HAVE_CURRENT_DATA = 2;
// How soon the end of a video is noticed, and its next frame where the browser does not announce it.
const ANNOUNCED_POLL_MS = 100;
const UNANNOUNCED_POLL_MS = 16;

/**
 * Whether it can be read. In Chromium, one that says it is ready may still draw nothing.
 * @param {HTMLVideoElement} video
 */
export function hasFrame(video) {
  if (video.readyState < HAVE_CURRENT_DATA || !video.videoWidth) return false;
  try {
    if (globalThis.VideoFrame) new VideoFrame(video).close();
  } catch (error) {
    if (Object(error).name === "InvalidStateError") {
      // A video that has only preloaded decodes no frame until something asks for one.
      video.cancelVideoFrameCallback?.(video.requestVideoFrameCallback(() => {}));
      return false;
    }
  }
  return true;
}

/**
 * An upright frame. A VideoFrame only refers to the decoded picture, where a bitmap converts it.
 * @param {HTMLVideoElement} video
 */
export async function takeFrame(video) {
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

export class Feed {
  #video;
  #owned;
  #closed = false;
  #presented = true;
  #request = 0;
  #time = -1;
  #wake = () => {};

  /** @param {HTMLVideoElement | MediaStream} source */
  constructor(source) {
    this.#owned = "getVideoTracks" in source;
    if (!("getVideoTracks" in source)) {
      this.#video = source;
      return;
    }
    if (!source.getVideoTracks().length) throw new TypeError("the MediaStream has no video track");
    this.#video = document.createElement("video");
    Object.assign(this.#video, { muted: true, playsInline: true, srcObject: source });
    this.#video.play().catch(() => {}); // it rejects if we stop before it starts
  }

  get #ended() {
    const { error, srcObject: stream, ended, networkState } = this.#video;
    if (this.#closed) return true;
    if (error) throw new DOMException(`the video is broken: ${error.message}`, "BrokenVideoError");
    if (stream && "getVideoTracks" in stream) {
      return stream.getVideoTracks().every((track) => track.readyState === "ended");
    }
    const wasUnloaded = this.#time >= 0 && !stream && !networkState;
    return ended || wasUnloaded;
  }

  /** The newest frame that has not been given out yet, or null at the end. */
  async next() {
    const video = this.#video;
    const announces = Boolean(video.requestVideoFrameCallback);
    while (!this.#ended) {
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
    this.#request = this.#video.requestVideoFrameCallback(() => {
      this.#presented = true;
      this.#wake();
    });
  }

  close() {
    this.#closed = true;
    if (this.#request) this.#video.cancelVideoFrameCallback(this.#request);
    if (this.#owned) this.#video.srcObject = null;
  }
}
