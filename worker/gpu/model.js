// A session of onnxruntime on WebGPU, whose inputs and outputs may stay there.
import { Gpu } from "./device.js";

// A run then ends once it is submitted. The errors that it would wait for come in `Gpu.watch`.
const executionProviders = [{ name: "webgpu", validationMode: "wgpuOnly" }];
// An ONNX model, y = Identity(x). onnxruntime has a device only while it has a session.
const IDENTITY = new TextEncoder().encode(
  "\b\b:(\n\x10\n\x01x\x12\x01y\x22\bIdentityZ\t\n\x01x\x12\x04\n\x02\b\x01b\t\n\x01y\x12\x04\n\x02\b\x01B\x02\x10\x11",
);
/** @type {Record<string, number>} by the name of a type that can lie on the GPU */
const ITEM_BYTES = { bool: 1, uint8: 1, float16: 2, float32: 4, int32: 4, uint32: 4, int64: 8 };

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
      const gpu = [...open].find((one) => one.gpu.device === device)?.gpu ?? new Gpu(device);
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

  /** @param {GPUBuffer} buffer @param {string} description the JSON of its type and its shape */
  input(buffer, description) {
    const [dataType, dims] = JSON.parse(description);
    return this.ort.Tensor.fromGpuBuffer(buffer, { dataType, dims });
  }

  /**
   * Submits a run, and one copy back of its outputs. It does not wait for the GPU.
   * @param {Record<string, any>} feeds
   * @param {{ names: string[], kept: string[] }} wanted the outputs, and those that are not copied
   */
  async run(feeds, { names, kept }) {
    const { gpu } = this;
    this.#dispose();
    if (gpu.failure) throw new Error(gpu.failure);
    for (const tensor of Object.values(feeds)) {
      if (tensor.location === "cpu") gpu.counts.uploaded += tensor.data.byteLength ?? 0;
    }
    const verdict = gpu.watch();
    let tensors, copy, passed;
    try {
      gpu.submit();
      tensors = await this.session.run(feeds, names);
      copy = copyBack(gpu, tensors, kept);
    } finally {
      passed = verdict();
    }
    const { staging, size, layout } = copy;
    const mapped = staging?.mapAsync(GPUMapMode.READ, 0, size);
    mapped?.catch(() => {}); // `read` may never be called
    return {
      tensors,
      layout: JSON.stringify(layout),
      /** The copy, until `free`. It rejects if the outputs cannot be trusted. */
      async read() {
        await passed;
        await mapped;
        if (gpu.failure) throw new Error(gpu.failure);
        gpu.counts.downloaded += size;
        return staging?.getMappedRange(0, size);
      },
      free: () => {
        staging?.unmap();
        if (staging) gpu.release(staging);
        this.#spent.push(...Object.values(tensors));
      },
    };
  }

  async release() {
    if (!open.delete(this)) return;
    // onnxruntime is about to destroy it.
    if (![...open].some(({ gpu }) => gpu === this.gpu)) this.gpu.failure ??= "no model is open";
    this.#dispose();
    await this.session.release();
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
