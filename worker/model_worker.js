// The worker that runs one model, for models.js.

import { ROOT, revalidate } from "./download.js";
import { importModule } from "./entries/current.js";
import { holdThreads } from "./lifetime.js";
import { buffersOf } from "./models.js";

/** @import { Wait } from "./gpu/waiting.js" */
/** @import { PlainTensor } from "./models.js" */

/** @type {any} */
let ort;
/** @type {any} */
let session;
/** @type {Wait} */
let wait = (work) => work;

/** @param {Record<string, PlainTensor>} tensors @param {(tensor: PlainTensor) => any} change */
const mapValues = (tensors, change) =>
  Object.fromEntries(Object.entries(tensors).map(([name, tensor]) => [name, change(tensor)]));

/** @type {Record<string, (message: any) => Promise<void>>} */
const handlers = {
  async create({ url, model, options, numThreads }) {
    revalidate(ROOT);
    holdThreads();
    ort = await importModule(url).catch((error) => {
      throw Object.assign(error, { name: "WorkerError" });
    });
    ort.env.wasm.numThreads = numThreads;
    session = await ort.InferenceSession.create(model, options);
    if (options.executionProviders.includes("webgpu")) {
      const { waitingFor } = await import("./gpu/waiting.js");
      wait = await waitingFor(await ort.env.webgpu.device);
    }
    const { inputNames, outputNames, inputMetadata, outputMetadata } = session;
    const description = { inputNames, outputNames, inputMetadata, outputMetadata };
    postMessage({ value: { ...description, numThreads: ort.env.wasm.numThreads } });
  },
  async run({ feeds, names }) {
    const tensors = mapValues(feeds, ({ type, data, dims }) => new ort.Tensor(type, data, dims));
    const outputs = await wait(session.run(tensors, names));
    const value = mapValues(outputs, ({ type, data, dims }) => ({ type, data, dims }));
    postMessage({ value }, { transfer: buffersOf(value) });
  },
};

addEventListener("message", ({ data }) =>
  handlers[data.type](data).catch((error) => {
    const { name = "Error", message = String(error) } = Object(error); // it may be a bare number
    postMessage({ error: { name, message } });
  }),
);
