// The page's end of live video. The worker asks for each frame, so none ever waits in a queue.

const HAVE_CURRENT_DATA = 2;
// How soon the end of a video is noticed, and its next frame where the browser does not announce it.
const ANNOUNCED_POLL_MS = 100;
const UNANNOUNCED_POLL_MS = 16;

/** @param {HTMLVideoElement} video */
export const hasFrame = (video) => video.readyState >= HAVE_CURRENT_DATA && video.videoWidth > 0;

/**
 * A VideoFrame only refers to the decoded picture, where an ImageBitmap converts it.
 * @param {HTMLVideoElement} video
 */
export const takeFrame = async (video) =>
  globalThis.VideoFrame ? new VideoFrame(video) : createImageBitmap(video);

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
    if (error) throw new Error(`the video is broken: ${error.message}`);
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
      if (hasFrame(video) && (announces ? this.#presented : video.currentTime !== this.#time)) {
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
