// onnxruntime-web in a worker of its own, behind the part of its interface that Python uses.
import { endWithPage } from "./lifetime.js";

/** @typedef {{ type: string, data: ArrayBufferView | string[], dims: number[] }} PlainTensor */

class Tensor {
  /** @param {string} type @param {PlainTensor["data"]} data @param {number[]} dims */
  constructor(type, data, dims) {
    Object.assign(this, { type, data, dims });
  }
}

/** @param {Record<string, PlainTensor>} tensors */
export const buffersOf = (tensors) => [
  ...new Set(Object.values(tensors).flatMap(({ data }) => ("buffer" in data ? [data.buffer] : []))),
];

/** @type {Set<ModelWorker>} Held until they answer: see `holdThreads` in lifetime.js. */
const awaited = new Set();

/** This end of model_worker.js. It takes one request at a time. */
class ModelWorker {
  #worker = new Worker(new URL("./model_worker.js", import.meta.url), { type: "module" });
  /** @type {{ resolve: (value: any) => void, reject: (error: Error) => void } | undefined} */
  #pending;
  /** @type {Error | undefined} */
  #failure;
  #forget = endWithPage(() => this.stop("its page was left"));

  constructor() {
    this.#worker.onmessage = ({ data: { value, error } }) =>
      error
        ? this.#pending?.reject(Object.assign(new Error(), error))
        : this.#pending?.resolve(value);
    this.#worker.onmessageerror = () => this.stop("a message from it was unreadable");
    this.#worker.onerror = (event) => {
      event.preventDefault();
      this.stop(event.message ?? "model_worker.js did not load");
    };
  }

  /** @param {object} message @param {Transferable[]} [transfer] @returns {Promise<any>} */
  ask(message, transfer = []) {
    awaited.add(this);
    return new Promise((resolve, reject) => {
      if (this.#failure) throw this.#failure;
      this.#pending = { resolve, reject };
      this.#worker.postMessage(message, transfer);
    }).finally(() => awaited.delete(this));
  }

  /** @param {string} reason */
  stop(reason) {
    const error = new Error(`the model's worker stopped: ${reason}`);
    this.#failure ??= Object.assign(error, { name: "WorkerError" });
    this.#worker.terminate();
    this.#forget();
    this.#pending?.reject(this.#failure);
  }
}

/** A runtime for one session, whose worker ends with it. @param {string} url onnxruntime-web's */
export function runtimeInWorker(url) {
  const wasm = { numThreads: 0 };

  /** @param {Uint8Array} model @param {object} options */
  async function create(model, options) {
    const worker = new ModelWorker();
    try {
      const message = { type: "create", url: String(url), model, options, ...wasm };
      const { numThreads, ...description } = await worker.ask(message);
      wasm.numThreads = numThreads;
      return {
        ...description,
        /** @param {Record<string, PlainTensor>} feeds @param {string[]} names */
        run: (feeds, names) => worker.ask({ type: "run", feeds, names }, buffersOf(feeds)),
        release: () => worker.stop("it was closed"),
      };
    } catch (error) {
      worker.stop("its model did not load");
      throw error;
    }
  }

  return { env: { wasm }, Tensor, InferenceSession: { create } };
}
