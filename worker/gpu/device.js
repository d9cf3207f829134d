// onnxruntime's GPUDevice, with what all of our own work on it shares.

import { waitingFor } from "./waiting.js";

/** @import { Wait } from "./waiting.js" */
/** @typedef {GPUBuffer | GPUTexture} Resource */

// What has lain unused for this long is destroyed.
const IDLE_MS = 5000;
const MOST_IDLE_BYTES = 128 << 20;
/** @type {GPUErrorFilter[]} A lack of memory leads to errors of validation, so it is told first. */
const FILTERS = ["validation", "internal", "out-of-memory"];
/** @type {Record<string, number | undefined>} any other format has 4 */
const TEXEL_BYTES = { r8uint: 1, r8unorm: 1, rg8uint: 2, rg8unorm: 2, rgba16float: 8 };

/** Up to an eighth more, so that sizes which vary a little share buffers. @param {number} size */
function rounded(size) {
  const step = 2 ** Math.max(Math.floor(Math.log2(size)) - 3, 8);
  return Math.max(Math.ceil(size / step), 1) * step;
}

/** @template {object} K @template V @param {WeakMap<K, V>} made @param {K} key @param {() => V} make */
function once(made, key, make) {
  const value = made.get(key) ?? make();
  made.set(key, value);
  return value;
}

export class Gpu {
  /** In bytes. `held` is what exists now, in use or not. */
  counts = { uploaded: 0, downloaded: 0, held: 0 };
  /** @type {string | undefined} why it can no longer be used */
  failure;
  /** @type {WeakMap<Resource, { kind: string, bytes: number, errors: number }>} */
  #made = new WeakMap();
  /** @type {Map<Resource, number>} since when, the oldest first */
  #idle = new Map();
  /** @type {Resource[]} released, and perhaps used by commands that are yet to be submitted */
  #leaving = [];
  /** @type {GPUCommandEncoder | undefined} */
  #encoder;
  /** @type {Map<string, GPUComputePipeline>} by their code */
  #pipelines = new Map();
  /** @type {WeakMap<GPUPipelineBase, GPUBindGroupLayout>} */
  #layouts = new WeakMap();
  /** @type {WeakMap<GPUTexture, GPUTextureView>} */
  #views = new WeakMap();
  #timer = 0;
  #errors = 0;

  /** @param {GPUDevice} device */
  static async on(device) {
    return new Gpu(device, await waitingFor(device));
  }

  /** @param {GPUDevice} device @param {Wait} wait */
  constructor(device, wait) {
    this.device = device;
    this.wait = wait;
    device.lost.then(({ message }) => {
      this.failure ??= `the device was lost${message && `: ${message}`}`;
    });
  }

  /** For storage. It may be longer, and holds anything. @param {number} size */
  buffer(size, usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC) {
    const wanted = { size: rounded(size), usage: usage | GPUBufferUsage.COPY_DST };
    return this.#take(`${wanted.size} ${usage}`, wanted.size, () =>
      this.device.createBuffer(wanted),
    );
  }

  /** It holds anything. @param {number} width @param {number} height @param {GPUTextureFormat} format */
  texture(width, height, format) {
    const { TEXTURE_BINDING, RENDER_ATTACHMENT, COPY_SRC, COPY_DST } = GPUTextureUsage;
    const texel = TEXEL_BYTES[format] ?? 4;
    const storage = texel < 4 ? 0 : GPUTextureUsage.STORAGE_BINDING;
    const usage = TEXTURE_BINDING | RENDER_ATTACHMENT | COPY_SRC | COPY_DST | storage;
    return this.#take(`${width} ${height} ${format}`, width * height * texel, () =>
      this.device.createTexture({ size: [width, height], format, usage }),
    );
  }

  /** Commands that have been recorded may still use them. @param {Resource[]} resources */
  release(...resources) {
    this.#leaving.push(...resources);
    if (!this.#encoder) this.#retire();
  }

  /** A new buffer with these bytes, whose count is a multiple of 4. @param {ArrayBufferView} data */
  upload(data) {
    const buffer = this.buffer(data.byteLength);
    this.device.queue.writeBuffer(buffer, 0, data);
    this.counts.uploaded += data.byteLength;
    return buffer;
  }

  /** Commands that `submit` will send. */
  get commands() {
    this.#encoder ??= this.device.createCommandEncoder();
    return this.#encoder;
  }

  /**
   * Records a shader's one entry point.
   * @param {string} code
   * @param {Resource[]} resources the bindings of group 0, from 0 on
   * @param {[number, number?, number?]} groups
   */
  compute(code, resources, groups) {
    let pipeline = this.#pipelines.get(code);
    if (!pipeline) {
      const compute = { module: this.device.createShaderModule({ code }) };
      pipeline = this.device.createComputePipeline({ layout: "auto", compute });
      this.#pipelines.set(code, pipeline);
    }
    const pass = this.commands.beginComputePass();
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, this.bindings(pipeline, resources));
    pass.dispatchWorkgroups(...groups);
    pass.end();
  }

  /** @param {GPUPipelineBase} pipeline @param {Resource[]} resources */
  bindings(pipeline, resources) {
    const entries = resources.map((one, binding) => ({
      binding,
      resource: "createView" in one ? this.view(one) : { buffer: one },
    }));
    const layout = once(this.#layouts, pipeline, () => pipeline.getBindGroupLayout(0));
    return this.device.createBindGroup({ layout, entries });
  }

  /** @param {GPUTexture} texture */
  view(texture) {
    return once(this.#views, texture, () => texture.createView());
  }

  submit() {
    if (this.#encoder) this.device.queue.submit([this.#encoder.finish()]);
    this.#encoder = undefined;
    this.#retire();
  }

  /**
   * Submits, and gives a buffer's first bytes to `use`, which must not keep them.
   * @template T
   * @param {GPUBuffer} buffer @param {number} size @param {(bytes: Uint8Array) => T} use
   */
  async read(buffer, size, use) {
    const whole = 4 * Math.ceil(size / 4);
    const staging = this.buffer(whole, GPUBufferUsage.MAP_READ);
    try {
      this.commands.copyBufferToBuffer(buffer, 0, staging, 0, whole);
      this.submit();
      await this.wait(staging.mapAsync(GPUMapMode.READ, 0, whole));
      this.counts.downloaded += size;
      return use(new Uint8Array(staging.getMappedRange(0, whole), 0, size));
    } finally {
      staging.unmap();
      this.release(staging);
    }
  }

  /**
   * WebGPU raises nothing for a command that fails, and its buffers keep what they held. So this
   * does `work` and submits it at once, and `passed` rejects if any of that failed.
   * @template T
   * @param {() => T} work
   */
  checked(work) {
    const verdict = this.watch();
    let value, passed;
    try {
      value = work();
    } finally {
      passed = verdict();
    }
    return { value, passed };
  }

  /** As `checked`, for all that is done until the function that it returns is called. */
  watch() {
    for (const filter of FILTERS) this.device.pushErrorScope(filter);
    return () => {
      this.submit();
      const errors = Promise.all(FILTERS.map(() => this.device.popErrorScope()));
      const passed = errors.then((found) => {
        const cause = this.failure ?? found.find(Boolean)?.message;
        if (cause) throw new Error(cause);
      });
      passed.catch(() => this.#errors++);
      return passed;
    };
  }

  /** @template {Resource} T @param {string} kind @param {number} bytes @param {() => T} make */
  #take(kind, bytes, make) {
    // What was made before an error may be what could not be made.
    const spare = [...this.#idle.keys()].findLast((one) => {
      const made = this.#made.get(one);
      return made?.kind === kind && made.errors === this.#errors;
    });
    if (spare && this.#idle.delete(spare)) return /** @type {T} */ (spare);
    const made = make();
    this.#made.set(made, { kind, bytes, errors: this.#errors });
    this.counts.held += bytes;
    return made;
  }

  #retire() {
    if (!this.#leaving.length) return;
    const now = performance.now();
    for (const one of this.#leaving.splice(0)) this.#idle.set(one, now);
    this.#trim(now - IDLE_MS);
    this.#timer ||= setInterval(() => {
      this.#trim(performance.now() - IDLE_MS);
      if (this.#idle.size) return;
      clearInterval(this.#timer);
      this.#timer = 0;
    }, IDLE_MS / 5);
  }

  /** @param {number} before what has been idle since before this time goes */
  #trim(before) {
    const bytesOf = (/** @type {Resource} */ one) => this.#made.get(one)?.bytes ?? 0;
    let bytes = [...this.#idle.keys()].reduce((sum, one) => sum + bytesOf(one), 0);
    for (const [one, since] of this.#idle) {
      if (since >= before && bytes <= MOST_IDLE_BYTES) return;
      this.#idle.delete(one);
      one.destroy();
      bytes -= bytesOf(one);
      this.counts.held -= bytesOf(one);
    }
  }
}
