// The module worker behind PythonWorker. It passes messages between client.js and pixlift.worker.calls.
import { boot } from "./boot.js";

/** @type {any} pixlift.worker.calls */
let python;
/** @type {Map<number, { unpacked: any[], lent: ArrayBuffer[] }>} what each running call was sent */
const running = new Map();
/** @type {Map<number, OffscreenCanvas>} */
const canvases = new Map();

/** @param {object} message @param {Transferable[]} [transfer] */
const post = (message, transfer = []) => postMessage(message, { transfer });

/** @param {unknown} error */
const fatal = (error) =>
  post({ type: "fatal", reason: `the Python worker stopped: ${Object(error).message ?? error}` });

/** A video on the page, which is asked for one frame at a time. */
class RemoteFeed {
  /** @type {PromiseWithResolvers<unknown>[]} */
  #waiting = [];
  /** @type {VideoFrame | ImageBitmap | undefined} */
  #last;

  /** @param {number} id @param {number} at */
  constructor(id, at) {
    this.address = { id, at };
  }

  next() {
    const pull = Promise.withResolvers();
    this.#waiting.push(pull);
    post({ type: "pull", ...this.address });
    return pull.promise;
  }

  /** @param {{ frame?: VideoFrame | ImageBitmap, error?: Error }} answer */
  receive({ frame, error }) {
    this.#last?.close(); // in case Python had stopped waiting for it
    this.#last = frame;
    const pull = this.#waiting.shift();
    if (error) pull?.reject(new DOMException(error.message, error.name));
    else pull?.resolve(frame);
  }

  close() {
    do this.receive({});
    while (this.#waiting.length);
  }
}

/** @param {import("./parcel.js").Attachment} attachment @param {number} id @param {number} at */
function unpack(attachment, id, at) {
  if ("live" in attachment) return new RemoteFeed(id, at);
  if ("pixels" in attachment) {
    const { pixels, width, height, colorSpace } = attachment;
    return new ImageData(pixels, width, height, { colorSpace });
  }
  if ("value" in attachment) return attachment.value;
  if (attachment.canvas) canvases.set(attachment.canvasId, attachment.canvas);
  return canvases.get(attachment.canvasId);
}

/**
 * @param {number} id
 * @param {boolean} ok
 * @param {unknown} json the result or the error: a string, or see js_text in Python
 * @param {{ attachments: unknown[], buffers: ArrayBuffer[] }} [extras]
 */
function settle(id, ok, json, extras) {
  const text = String(json);
  try {
    post({ type: "result", id, ok, text, attachments: extras?.attachments }, extras?.buffers);
  } catch (error) {
    const message = `the result holds a JavaScript object that cannot be sent to the page: ${error}`;
    const failure = { type: "TypeError", message, traceback: `TypeError: ${message}\n` };
    post({ type: "result", id, ok: false, text: JSON.stringify(failure) });
  }
  const { unpacked = [], lent = [] } = running.get(id) ?? {};
  for (const argument of unpacked) argument.close?.();
  const buffers = lent.filter((buffer) => buffer.byteLength);
  if (buffers.length) post({ type: "spares", buffers }, buffers);
  running.delete(id);
}

/** @type {Record<string, (message: any) => unknown>} */
const handlers = {
  async start(message) {
    const pyodide = await boot(message, (progress) => post({ type: "progress", progress }));
    // After a trap in wasm, or os._exit, no pending Python ever settles. This hook is private.
    Object.assign(Object(pyodide)._api, { on_fatal: fatal });
    python = pyodide.pyimport("pixlift.worker.calls");
    python.load(message.id, message.script, message.pageUrl, settle);
  },
  call({ id, name, text, attachments, lent }) {
    const unpacked = attachments.map((/** @type {any} */ entry, /** @type {number} */ at) =>
      unpack(entry, id, at),
    );
    running.set(id, { unpacked, lent });
    python.call(id, name, text, unpacked, settle);
  },
  cancel: ({ id }) => python?.cancel(id),
  release: ({ canvasId }) => canvases.delete(canvasId),
  frame(message) {
    const feed = running.get(message.id)?.unpacked[message.at];
    if (feed) feed.receive(message);
    else message.frame?.close();
  },
};

addEventListener("message", async ({ data }) => {
  try {
    await handlers[data.type](data);
  } catch (error) {
    fatal(error);
  }
});
addEventListener("messageerror", () => fatal("a message from the page was unreadable"));
// An error in a callback of the user's is theirs to see in the console. It ends no call.
addEventListener("error", (event) => {
  event.preventDefault();
  console.error(event.error ?? event.message);
});
globalThis.close = () => fatal("close() was called");
