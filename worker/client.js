// The page's handle on a Python script in a Web Worker. client.d.ts documents it.
import { Backlog } from "./backlog.js";
import { Canvases } from "./canvases.js";
import { Items } from "./items.js";
import { newLease } from "./lease.js";
import { endWithPage } from "./lifetime.js";
import { Parcel } from "./parcel.js";
import { Spares } from "./spares.js";
import { classOf, decode } from "./values.js";

/** @import * as Api from "./client.d.ts" */

/**
 * @typedef {object} Pending
 * @property {(value: any) => void} resolve
 * @property {(reason: unknown) => void} reject
 * @property {Parcel} [parcel]
 */

/** @typedef {{ id: number, ok: boolean, text: string, attachments?: any[] }} Outcome */
/** @typedef {{ id: number, at: number, loop: number }} Pull a call, its video, and a loop on that */

export class PythonError extends Error {
  /** @param {{ type: string, message: string, traceback: string }} failure */
  constructor({ type, message, traceback }) {
    super(message);
    this.name = this.type = type;
    this.traceback = traceback;
    this.stack = traceback;
  }
}

/** @type {typeof Api.live} */
export function live(video) {
  if (!/^HTMLVideoElement$|MediaStream$/.test(classOf(video))) {
    throw new TypeError(`live() takes a video or a MediaStream, not ${classOf(video)}`);
  }
  return Object({ [Symbol.toStringTag]: "Live", source: video });
}

/** @param {string | URL} url */
const absolute = (url) => new URL(url, globalThis.document?.baseURI ?? location.href).href;

/** @param {Outcome} outcome @param {Pending} [pending] whoever still waits for it */
function unwrap({ ok, text, attachments = [] }, pending) {
  try {
    if (!pending) for (const unwanted of attachments) unwanted.close?.();
    else if (ok) pending.resolve(decode(text, attachments));
    else pending.reject(new PythonError(JSON.parse(text)));
  } catch (cause) {
    pending?.reject(new Error(`the result from Python was unreadable: ${cause}`, { cause }));
  }
}

/** @implements {Api.PythonWorker} */
export class PythonWorker {
  #worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
  /** @type {Map<number, Pending>} */
  #pending = new Map();
  /** @type {Map<number, Items>} */
  #streams = new Map();
  #lastId = 0;
  /** @type {Promise<unknown>} settles when every earlier call has been posted */
  #posted = Promise.resolve();
  /** @type {Error | undefined} */
  #death;
  /** @type {Api.StartOptions["onProgress"]} */
  #onProgress;
  /** @type {Api.StartOptions["onActivity"]} */
  #onActivity;
  #shared = {
    backlog: new Backlog(),
    canvases: new Canvases((canvasId) => this.#worker.postMessage({ type: "release", canvasId })),
    spares: new Spares(),
  };
  /** A stream that the page has dropped would hold its arguments for ever. */
  #dropped = new FinalizationRegistry((id) => this.#worker.postMessage({ type: "cancel", id }));
  #onDeath = endWithPage(() => this.#die(new Error("the Python worker ended with its page")));

  constructor() {
    this.#worker.onmessage = ({ data }) => this.#receive(data);
    this.#worker.onmessageerror = () =>
      this.#die(new Error("a message from Python was unreadable"));
    this.#worker.onerror = ({ message }) =>
      this.#die(new Error(`the Python worker failed: ${message ?? "worker.js did not load"}`));
  }

  /** @param {Api.StartOptions} options */
  static async start({ script, packages = [], files = [], onProgress, onActivity, signal }) {
    if (!script) throw new TypeError('PythonWorker.start needs a script, as { script: "app.py" }');
    if (!Array.isArray(packages)) throw new TypeError("packages must be an array of strings");
    if (typeof files !== "object") throw new TypeError("files must be an array or an object");
    const name = decodeURIComponent(
      /[^/]+\.py$/.exec(new URL(absolute(script)).pathname)?.[0] ?? "app.py",
    );
    const listed = Array.isArray(files) ? files.map((path) => [path, path]) : Object.entries(files);
    const message = {
      type: "start",
      script: name,
      scriptUrl: absolute(script),
      files: [...listed, [name, script]].map(([path, url]) => [path, absolute(url)]),
      packages: packages.map((entry) => (entry.endsWith(".whl") ? absolute(entry) : entry)),
      pageUrl: absolute(""),
    };
    const python = new PythonWorker();
    python.#onProgress = onProgress;
    python.#onActivity = onActivity;
    try {
      const id = ++python.#lastId;
      await python.#request(id, signal, undefined, () =>
        python.#worker.postMessage({ ...message, id }),
      );
      onProgress?.({ stage: "ready", fraction: 1, message: "Python is ready" });
    } catch (error) {
      python.terminate();
      throw error;
    }
    return python;
  }

  /** @type {Api.PythonWorker["call"]} */
  call(name, args = [], options = {}) {
    return this.#call(++this.#lastId, name, args, options);
  }

  /**
   * @param {string} name
   * @param {unknown[]} [args]
   * @param {Api.CallOptions} [options]
   * @returns {AsyncGenerator<any, void>}
   */
  stream(name, args = [], options = {}) {
    const [id, items] = [++this.#lastId, new Items()];
    this.#streams.set(id, items);
    const lease = options.signal && newLease();
    const call = this.#call(id, name, args, options, lease).finally(() => {
      this.#streams.delete(id);
      if (lease) URL.revokeObjectURL(lease);
    });
    const more = (/** @type {boolean} */ wanted) =>
      this.#worker.postMessage({ type: "more", id, wanted });
    const generator = items.read(call, more);
    this.#dropped.register(generator, id);
    return generator;
  }

  terminate() {
    this.#die(new Error("the Python worker was terminated"));
  }

  /**
   * @param {number} id
   * @param {string} name
   * @param {unknown[]} args
   * @param {Api.CallOptions} options
   * @param {string} [lease]
   */
  async #call(id, name, args, { transfer = [], signal }, lease) {
    if (typeof name !== "string") throw new TypeError("name must be a Python function's name");
    if (!Array.isArray(args)) throw new TypeError("args must be an array of arguments");
    const parcel = new Parcel(id, transfer, this.#shared);
    const message = {
      type: "call",
      name,
      hasSignal: Boolean(signal),
      isStream: this.#streams.has(id),
      lease,
    };
    return this.#request(id, signal, parcel, () => {
      const filled = parcel.fill(args);
      const sent = Promise.allSettled([this.#posted, filled]).then(async () => {
        try {
          await filled;
          if (this.#pending.has(id)) parcel.send(this.#worker, message);
        } finally {
          if (!this.#pending.has(id)) parcel.close(); // a snapshot may have come after an abort
        }
      });
      this.#posted = sent;
      return sent;
    });
  }

  /**
   * @param {number} id
   * @param {AbortSignal | undefined} signal
   * @param {Parcel | undefined} parcel
   * @param {() => unknown} send
   * @returns {Promise<any>}
   */
  async #request(id, signal, parcel, send) {
    signal?.throwIfAborted();
    if (this.#death) throw this.#death;
    const abort = () => {
      this.#worker.postMessage({ type: "cancel", id });
      this.#shared.backlog.abort(id);
      this.#take(id)?.reject(signal?.reason);
    };
    signal?.addEventListener("abort", abort);
    try {
      return await new Promise((resolve, reject) => {
        this.#pending.set(id, { resolve, reject, parcel });
        Promise.resolve(send()).catch(reject);
      });
    } finally {
      signal?.removeEventListener("abort", abort);
      this.#take(id);
    }
  }

  /** @param {number} id */
  #take(id) {
    const pending = this.#pending.get(id);
    this.#pending.delete(id);
    pending?.parcel?.close();
    return pending;
  }

  /** @param {any} message */
  #receive(message) {
    const { type, id } = message;
    if (type === "progress") this.#onProgress?.(message.progress);
    else if (type === "activity") this.#onActivity?.(message.progress);
    else if (type === "fatal") this.#die(new Error(message.reason));
    else if (type === "spares") this.#shared.spares.keep(message.buffers);
    else if (type === "ask") this.#worker.postMessage({ type: "answer", id });
    else if (type === "pull") this.#sendFrame(message);
    else if (type === "leave") this.#pending.get(id)?.parcel?.endLoop(message.loop);
    else if (type === "item") this.#deliver(message);
    else this.#settle(message);
  }

  /** @param {Outcome} result */
  #settle(result) {
    this.#shared.backlog.remove(result.id); // only now, as an aborted call's arguments wait all the same
    unwrap(result, this.#take(result.id));
  }

  /** @param {Outcome} item */
  #deliver(item) {
    const items = this.#pending.has(item.id) ? this.#streams.get(item.id) : undefined;
    unwrap(
      item,
      items && {
        resolve: (value) => items.put({ done: false, value }),
        reject: (error) => items.put({ error }),
      },
    );
  }

  /** @param {Pull} pull */
  async #sendFrame(pull) {
    try {
      const taken = await this.#pending.get(pull.id)?.parcel?.feedFor(pull.at, pull.loop)?.next();
      this.#worker.postMessage({ ...pull, type: "frame", taken }, taken ? [taken.picture] : []);
    } catch (error) {
      const { name, message } = /** @type {Error} */ (error);
      this.#worker.postMessage({ ...pull, type: "frame", error: { name, message } });
    }
  }

  /** @param {Error} reason */
  #die(reason) {
    this.#death ??= reason;
    this.#worker.terminate();
    this.#onDeath();
    for (const id of this.#pending.keys()) this.#take(id)?.reject(this.#death);
  }
}
