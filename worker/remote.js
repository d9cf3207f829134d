// The worker's end of live video. It asks the page's feeds, in video.js, for each frame.

/** @import { Taken } from "./video.js" */
/** @typedef {{ loop: number, taken?: Taken, error?: { name: string, message: string } }} Answer */

const OUTLIVED = {
  name: "CallEndedError",
  message:
    "the call that was given this video has ended, and the video with it. Await the frames " +
    "loop within that call, or pass the video to a new one",
};

let lastLoop = 0;

/** A video on the page, which any number of loops can read until its call ends. */
export class RemoteVideo {
  /** @type {Map<number, (answer: Answer) => void>} for each loop that waits for a frame */
  #pulls = new Map();
  #isClosed = false;
  #post;
  [Symbol.toStringTag] = "RemoteVideo";

  /** @param {(message: object) => void} post */
  constructor(post) {
    this.#post = post;
  }

  /** What stands for a Feed, for one loop. */
  open() {
    const loop = ++lastLoop;
    /** @type {Taken | undefined} */
    let last;
    const next = async () => {
      /** @type {Answer} */
      const { taken, error } = await new Promise((resolve) => {
        this.#pulls.set(loop, resolve);
        if (this.#isClosed) this.close();
        else this.#post({ type: "pull", loop });
      });
      if (error) throw new DOMException(error.message, error.name);
      last = taken;
      return taken;
    };
    const close = () => {
      last?.picture.close(); // in case Python had stopped waiting for it
      this.receive({ loop });
      this.#post({ type: "leave", loop });
    };
    return { next, close };
  }

  /** @param {Answer} answer */
  receive(answer) {
    this.#pulls.get(answer.loop)?.(answer);
    if (!this.#pulls.delete(answer.loop)) answer.taken?.picture.close();
  }

  close() {
    this.#isClosed = true;
    for (const loop of this.#pulls.keys()) this.receive({ loop, error: OUTLIVED });
  }
}
