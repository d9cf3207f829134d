// The worker's end of live video. video.js has the page's end, which it asks for each frame.

/** @import { Taken } from "./video.js" */
/** @typedef {(message: object) => void} Post */

const OUTLIVED = {
  name: "CallEndedError",
  message:
    "the call that was given this video has ended, and the video with it. Await the frames " +
    "loop within that call, or pass the video to a new one",
};

/** One `frames` loop, which has its own frames whatever other loops do. */
class RemoteReader {
  /** @type {{ resolve: (taken: unknown) => void, reject: (error: Error) => void } | undefined} */
  #pull;
  /** @type {Taken | undefined} */
  #last;
  #isClosed = false;
  #post;

  /** @param {Post} post @param {() => void} onClose */
  constructor(post, onClose) {
    this.#post = post;
    this.onClose = onClose;
  }

  next() {
    return new Promise((resolve, reject) => {
      this.#pull = { resolve, reject };
      if (this.#isClosed) this.receive({ error: OUTLIVED });
      else this.#post({ type: "pull" });
    });
  }

  /** @param {{ taken?: Taken, error?: { name: string, message: string } }} answer */
  receive({ taken, error }) {
    this.#last?.picture.close(); // in case Python had stopped waiting for it
    this.#last = taken;
    if (error) this.#pull?.reject(new DOMException(error.message, error.name));
    else this.#pull?.resolve(taken);
    this.#pull = undefined;
  }

  close() {
    this.#isClosed = true;
    this.receive({ error: OUTLIVED });
    this.onClose();
  }
}

/** A video on the page, which any number of loops can read until its call ends. */
export class RemoteFeed {
  /** @type {Map<number, RemoteReader>} */
  readers = new Map();
  #count = 0;
  #isClosed = false;
  #post;

  /** @param {Post} post */
  constructor(post) {
    this.#post = post;
  }

  open() {
    const loop = ++this.#count;
    /** @type {Post} */
    const post = (message) => this.#post({ ...message, loop });
    const reader = new RemoteReader(
      post,
      () => this.readers.delete(loop) && post({ type: "leave" }),
    );
    this.readers.set(loop, reader);
    if (this.#isClosed) reader.close();
    return reader;
  }

  close() {
    this.#isClosed = true;
    for (const reader of this.readers.values()) reader.close();
  }
}
