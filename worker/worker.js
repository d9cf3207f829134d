// The module worker behind PythonWorker. It passes messages between client.js and pixlift.worker.calls.
// Named here, these are fetched at once, and not each after the module that needs it.
import "./bundle.js";
import "./download.js";
import "./entries/current.js";
import "./interpreter.js";
import "./lifetime.js";
import "./site.js";
import "./video.js";
import { boot } from "./boot.js";
import { watchLease } from "./lease.js";
import { RemoteVideo } from "./remote.js";
import { reporter } from "./services.js";

/**
 * A call that has arrived, and has not ended.
 * @typedef {object} Running
 * @property {any[]} unpacked
 * @property {ArrayBuffer[]} lent
 * @property {(value?: unknown) => void} [onAnswer]
 * @property {(wanted: boolean) => void} [onMore]
 */

/** @typedef {{ attachments: unknown[], made: Transferable[] }} Extras */

/** @type {any} pixlift.worker.calls */
let python;
/** @type {Map<number, Running>} */
const running = new Map();
/** @type {Map<number, OffscreenCanvas>} */
const canvases = new Map();

/** @param {object} message @param {Transferable[]} [transfer] */
const post = (message, transfer = []) => postMessage(message, { transfer });

/** @param {import("./client.d.ts").Progress} progress */
const reportActivity = (progress) => post({ type: "activity", progress });

/** @param {unknown} error */
const fatal = (error) =>
  post({ type: "fatal", reason: `the Python worker stopped: ${Object(error).message ?? error}` });

/** @param {import("./parcel.js").Attachment} attachment @param {number} id @param {number} at */
function unpack(attachment, id, at) {
  if ("live" in attachment) return new RemoteVideo((message) => post({ ...message, id, at }));
  if ("pixels" in attachment) {
    const { pixels, width, height, colorSpace } = attachment;
    return new ImageData(pixels, width, height, { colorSpace });
  }
  if ("picture" in attachment) return attachment;
  if ("value" in attachment) return attachment.value;
  if (attachment.canvas) canvases.set(attachment.canvasId, attachment.canvas);
  return canvases.get(attachment.canvasId);
}

/**
 * While Python is busy, a "cancel" may lie unread. Messages keep their order, so once the page has
 * answered, every one that it sent before has been read.
 * @param {number} id
 * @param {Running} call
 */
const askPage = (id, call) =>
  new Promise((resolve) => {
    call.onAnswer = resolve;
    post({ type: "ask", id });
  });

/**
 * @param {"item" | "result"} type
 * @param {number} id
 * @param {boolean} ok
 * @param {unknown} json the result or the error: a string, or see js_text in Python
 * @param {Extras} [extras]
 */
function send(type, id, ok, json, extras) {
  try {
    post({ type, id, ok, text: String(json), attachments: extras?.attachments }, extras?.made);
  } catch (error) {
    const message = `the result holds a JavaScript object that cannot be sent to the page: ${error}`;
    const failure = { type: "TypeError", message, traceback: `TypeError: ${message}\n` };
    post({ type, id, ok: false, text: JSON.stringify(failure) });
  }
}

/**
 * Sends a generator's item, and tells whether the page wants another.
 * @param {number} id @param {unknown} json @param {Extras} extras
 */
const offer = (id, json, extras) =>
  new Promise((resolve) => {
    Object.assign(running.get(id) ?? {}, { onMore: resolve });
    send("item", id, true, json, extras);
  });

/** @param {number} id @param {boolean} ok @param {unknown} json @param {Extras} [extras] */
function settle(id, ok, json, extras) {
  reporter.sendTo(reportActivity, 1); // the first to settle is the start
  send("result", id, ok, json, extras);
  const { unpacked = [], lent = [] } = running.get(id) ?? {};
  for (const argument of unpacked) (argument.picture ?? argument).close?.();
  const buffers = lent.filter((buffer) => buffer.byteLength);
  if (buffers.length) post({ type: "spares", buffers }, buffers);
  running.delete(id);
}

/** @type {Record<string, (message: any) => unknown>} */
const handlers = {
  async start(message) {
    /** @param {import("./client.d.ts").Progress} progress */
    const report = (progress) => {
      post({ type: "progress", progress });
      reporter.sendTo(report, progress.fraction);
    };
    const pyodide = await boot(message, report);
    // After a trap in wasm, or os._exit, no pending Python ever settles. This hook is private.
    Object.assign(Object(pyodide)._api, { on_fatal: fatal });
    python = pyodide.pyimport("pixlift.worker.calls");
    python.load(message.id, message.script, message.pageUrl, settle);
  },
  call({ id, name, text, attachments, lent, mayWait, hasSignal, isStream, lease }) {
    const unpacked = attachments.map((/** @type {any} */ entry, /** @type {number} */ at) =>
      unpack(entry, id, at),
    );
    /** @type {Running} */
    const call = { unpacked, lent };
    running.set(id, call);
    const ask = mayWait && hasSignal ? () => askPage(id, call) : undefined;
    const [take, isAborted] = [isStream ? offer : undefined, lease && watchLease(lease)];
    python.call(id, name, text, unpacked, hasSignal, ask, take, isAborted, settle);
  },
  answer: ({ id }) => running.get(id)?.onAnswer?.(),
  more: ({ id, wanted }) => running.get(id)?.onMore?.(wanted),
  cancel: ({ id }) => python?.cancel(id),
  release: ({ canvasId }) => canvases.delete(canvasId),
  frame(message) {
    const video = running.get(message.id)?.unpacked[message.at];
    if (video) video.receive(message);
    else message.taken?.picture.close();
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
