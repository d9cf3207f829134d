// A site's pixlift/client.js. It stands for the client that the site has now: see current.js.
// It has no top-level await, which would make the page's scripts miss DOMContentLoaded.
import { importModule, readSite } from "./current.js";

/** @import * as Api from "../client.d.ts" */

/** @type {typeof Api | undefined} */
let client;
/** @type {Promise<typeof Api> | undefined} */
let loading;
/** @type {[object, Parameters<typeof Api.live>][]} what live() gave and got before the client came */
const early = [];

async function importClient() {
  const site = await readSite(new URL("./", import.meta.url));
  const loaded = await importModule(`${site.worker}client.js`);
  // So that what the client makes is an instance of the classes here.
  Object.setPrototypeOf(loaded.PythonError.prototype, PythonError.prototype);
  Object.setPrototypeOf(loaded.PythonWorker.prototype, PythonWorker.prototype);
  client = loaded;
  return loaded;
}

function load() {
  loading ??= importClient().catch((error) => {
    loading = undefined; // the next start tries again
    throw error;
  });
  return loading;
}

/** @param {AbortSignal} [signal] @returns {Promise<typeof Api>} */
function loadUnlessAborted(signal) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = () => reject(signal?.reason);
    signal?.addEventListener("abort", abort);
    load()
      .then(resolve, reject)
      .finally(() => signal?.removeEventListener("abort", abort));
  });
}

export class PythonError extends Error {
  /** @param {{ type: string, message: string, traceback: string }} failure */
  constructor({ type, message, traceback }) {
    super(message);
    this.name = this.type = type;
    this.stack = this.traceback = traceback;
  }
}

/** @type {typeof Api.live} */
export function live(...args) {
  if (client) return client.live(...args);
  const standIn = {};
  early.push([standIn, args]);
  return standIn;
}

// biome-ignore lint/complexity/noStaticOnlyClass: the instances are the client's
export class PythonWorker {
  /** @param {Api.StartOptions} options */
  static async start(options) {
    const loaded = await loadUnlessAborted(options?.signal);
    for (const [standIn, args] of early.splice(0)) {
      Object.setPrototypeOf(standIn, loaded.live(...args));
    }
    return loaded.PythonWorker.start(options);
  }
}

load().catch(() => {}); // ahead of the first start, which reports any failure
