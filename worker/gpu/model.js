// A session of onnxruntime on WebGPU, whose inputs and outputs may stay there.
import { Gpu } from "./device.js";
import { messageOf } from "./reports.js";

// A run then ends once it is submitted. The errors that it would wait for come in `Gpu.watch`.
const executionProviders = [{ name: "webgpu", validationMode: "wgpuOnly" }];
// An ONNX model, y = Identity(x). onnxruntime has a device only while it has a session.
const IDENTITY = new TextEncoder().encode(
  "\b\b:(\n\x10\n\x01x\x12\x01y\x22\bIdentityZ\t\n\x01x\x12\x04\n\x02\b\x01b\t\n\x01y\x12\x04\n\x02\b\x01B\x02\x10\x11",
);
/** @type {Record<string, number>} by the name of a type that can lie on the GPU */
const ITEM_BYTES = { bool: 1, uint8: 1, float16: 2, float32: 4, int32: 4, uint32: 4, int64: 8 };

/**
 * @typedef {object} Request
 * @property {[name: string, type?: string, dims?: number[]][]} inputs a GPUBuffer's has a type
 * @property {string[]} outputs
 * @property {string[]} kept the outputs that are not copied back
 */

/** @type {Set<Model>} */
const open = new Set();

/** The caller sees to it that a runtime has only one `create`, `run` or `release` under way. */
export class Model {
  /** @type {any[]} outputs to free in the next turn, as another run may be under way now */
  #spent = [];

  /** @param {any} ort @param {any} session @param {Gpu} gpu */
  constructor(ort, session, gpu) {
    this.ort = ort;
    this.session = session;
    this.gpu = gpu;
    open.add(this);
  }

  /**
   * @param {any} ort @param {Uint8Array} content @param {object} options
   * @param {[name: string, type: string][]} types of its outputs, and of any other tensors
   */
  static async create(ort, content, options, types) {
    // A lost device makes way for a new one when its last session has gone.
    for (const model of open) if (model.ort === ort && model.gpu.failure) await model.release();
    // With the device in hand, we can watch the weights go up.
    const opener = await ort.InferenceSession.create(IDENTITY, { executionProviders }).catch(
      (/** @type {unknown} */ error) => {
        throw new DOMException(Object(error).message, "NotSupportedError");
      },
    );
    let model;
    try {
      const device = await ort.env.webgpu.device;
      const gpu = [...open].find((one) => one.gpu.device === device)?.gpu ?? (await Gpu.on(device));
      const preferredOutputLocation = Object.fromEntries(
        types.map(([name, type]) => [name, type in ITEM_BYTES ? "gpu-buffer" : "cpu"]),
      );
      const all = { ...options, executionProviders, preferredOutputLocation };
      const verdict = gpu.watch();
      let passed;
      try {
        model = new Model(ort, await ort.InferenceSession.create(content, all), gpu);
      } finally {
        passed = verdict();
      }
      await passed;
      return model;
    } catch (error) {
      await model?.release();
      throw error;
    } finally {
      await opener.release();
    }
  }

  /**
   * Python calls this for each frame, so it takes all in one call. Each report is made once.
   * @param {string} request the JSON of a Request
   * @param {(json: string) => void} onSubmitted with the layout, or why the run failed. The runtime
   *   is then free
   * @param {(copy?: ArrayBuffer | string) => void} onRead with the copy, which lasts until `free`,
   *   or else why the outputs cannot be trusted
   * @param {any[]} values for each input a tensor, or else a GPUBuffer
   */
  run(request, onSubmitted, onRead, ...values) {
    const { gpu } = this;
    const running = this.#submit(JSON.parse(request), values);
    /** @type {Awaited<typeof running> | undefined} */
    let run;
    let isWanted = true;
    const free = () => {
      isWanted = false;
      run?.staging?.unmap();
      if (run?.staging) gpu.release(run.staging);
      this.#spent.push(...Object.values(run?.tensors ?? {}));
    };
    const read = async () => {
      try {
        run = await running;
      } catch (error) {
        onSubmitted(JSON.stringify(messageOf(error)));
        throw error;
      }
      if (!isWanted) free();
      onSubmitted(JSON.stringify(run.layout));
      await run.passed;
      await run.mapped;
      if (!isWanted) return undefined; // another run may have its buffer
      gpu.counts.downloaded += run.size;
      return gpu.failure ?? run.staging?.getMappedRange(0, run.size);
    };
    read().then(onRead, (error) => onRead(gpu.failure ?? messageOf(error)));
    return { tensor: (/** @type {string} */ name) => run?.tensors[name], free };
  }

  async release() {
    if (!open.delete(this)) return;
    // onnxruntime is about to destroy it.
    if (![...open].some(({ gpu }) => gpu === this.gpu)) this.gpu.failure ??= "no model is open";
    this.#dispose();
    await this.session.release();
  }

  /**
   * Submits a run, and one copy back of its outputs. It does not wait for the GPU.
   * @param {Request} request @param {any[]} values
   */
  async #submit({ inputs, outputs, kept }, values) {
    const { gpu } = this;
    this.#dispose();
    if (gpu.failure) throw new Error(gpu.failure);
    const feeds = inputs.map(([name, dataType, dims], i) => {
      if (dataType) return [name, this.ort.Tensor.fromGpuBuffer(values[i], { dataType, dims })];
      gpu.counts.uploaded += values[i].data.byteLength ?? 0;
      return [name, values[i]];
    });
    const verdict = gpu.watch();
    let tensors, copy, passed;
    try {
      gpu.submit();
      // It waits for the GPU if one of its layers runs on the CPU.
      tensors = await gpu.wait(this.session.run(Object.fromEntries(feeds), outputs));
      copy = copyBack(gpu, tensors, kept);
    } finally {
      passed = verdict();
    }
    const mapped = copy.staging && gpu.wait(copy.staging.mapAsync(GPUMapMode.READ, 0, copy.size));
    mapped?.catch(() => {}); // it may never be read
    return { ...copy, tensors, passed, mapped };
  }

  #dispose() {
    for (const tensor of this.#spent.splice(0)) tensor.dispose();
  }
}

/**
 * Records copies into one buffer. `layout` has the type, the shape and the place in that buffer of
 * each output that lies on the GPU. The place of one that is kept is null.
 * @param {Gpu} gpu @param {Record<string, any>} tensors @param {string[]} kept
 */
function copyBack(gpu, tensors, kept) {
  /** @type {[name: string, type: string, dims: number[], offset: number | null][]} */
  const layout = [];
  const copies = [];
  let size = 0;
  for (const [name, tensor] of Object.entries(tensors)) {
    if (tensor.location !== "gpu-buffer") continue;
    layout.push([name, tensor.type, tensor.dims, kept.includes(name) ? null : size]);
    if (kept.includes(name)) continue;
    const bytes = 4 * Math.ceil((tensor.size * ITEM_BYTES[tensor.type]) / 4);
    copies.push({ buffer: tensor.gpuBuffer, offset: size, bytes });
    size += bytes;
  }
  if (!size) return { size, layout };
  const staging = gpu.buffer(size, GPUBufferUsage.MAP_READ);
  for (const { buffer, offset, bytes } of copies) {
    gpu.commands.copyBufferToBuffer(buffer, 0, staging, offset, bytes);
  }
  return { staging, size, layout };
}
