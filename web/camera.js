// One use of the camera, from asking for it until it is stopped or ends.

export class Camera {
  video = Object.assign(document.createElement("video"), { muted: true, playsInline: true });
  /** Whether `video` has had a frame. */
  isLive = false;
  /** @type {MediaStreamTrack[]} */
  #tracks = [];
  #isStopped = false;
  #onChange;
  #onEnd;

  /**
   * @param {MediaTrackConstraints} wanted
   * @param {() => void} onChange called for each frame, and when frames pause or resume
   * @param {(message: string) => void} onEnd called if it ends in any way but by `stop`
   */
  constructor(wanted, onChange, onEnd) {
    this.#onChange = onChange;
    this.#onEnd = onEnd;
    this.#start(wanted).catch((error) => this.#end(`The camera did not start (${error}).`));
  }

  /** Whether no frames come for now, as before it is allowed or while a phone takes a call. */
  get isWaiting() {
    return !this.isLive || this.#tracks.some((track) => track.muted);
  }

  stop() {
    this.#isStopped = true;
    for (const track of this.#tracks) track.stop();
    this.video.srcObject = null;
  }

  /** @param {MediaTrackConstraints} wanted */
  async #start(wanted) {
    if (!isSecureContext) throw new Error("it needs a page on https or localhost");
    const stream = await navigator.mediaDevices.getUserMedia({ video: wanted });
    this.#tracks = stream.getTracks();
    if (this.#isStopped) return this.stop(); // while the browser was asking
    const onended = () => this.#end("The camera stopped: it was unplugged, taken or blocked.");
    if (!stream.active) return onended();
    for (const track of this.#tracks) {
      Object.assign(track, { onended, onmute: this.#onChange, onunmute: this.#onChange });
    }
    Object.assign(this.video, { onended, onerror: onended, srcObject: stream });
    await this.video.play();
    this.#awaitFrame();
  }

  #awaitFrame() {
    this.video.requestVideoFrameCallback(() => {
      if (this.#isStopped) return;
      this.isLive = true;
      this.#onChange();
      this.#awaitFrame();
    });
  }

  /** @param {string} message */
  #end(message) {
    if (this.#isStopped) return;
    this.stop();
    this.#onEnd(message);
  }
}
