// The screen's driver on onnxruntime's device. All of a picture's passes are one submit, so if any
// of them fails, none is drawn.

import { STORE_WIDTH, wgsl } from "./shader.js";

/** @import { Gpu } from "../gpu/device.js" */
/** @import { Pass, Texture } from "./index.js" */

const format = "rgba8unorm";

export class WebgpuDriver {
  canvas = new OffscreenCanvas(1, 1);
  hasFailed = false;
  #context = /** @type {GPUCanvasContext} */ (this.canvas.getContext("webgpu"));
  #gpu;
  /** @type {GPURenderPipeline | undefined} */
  #pipeline;

  /** @param {Gpu} gpu */
  constructor(gpu) {
    this.#gpu = gpu;
  }

  /** @param {number} width @param {number} height @param {boolean} holdsWords */
  create(width, height, holdsWords) {
    return this.#gpu.texture(width, height, holdsWords ? "r32uint" : format);
  }

  /** @param {GPUTexture} texture */
  destroy(texture) {
    // One that could not be made must not go to the pool.
    if (this.hasFailed) texture.destroy();
    else this.#gpu.release(texture);
  }

  /** @param {GPUTexture} texture @param {number} top @param {number} rows @param {Uint32Array} words */
  write(texture, top, rows, words) {
    const [place, layout] = [{ texture, origin: [0, top] }, { bytesPerRow: 4 * STORE_WIDTH }];
    this.#gpu.device.queue.writeTexture(place, words, layout, [STORE_WIDTH, rows]);
    this.#gpu.counts.uploaded += words.byteLength;
  }

  /** @param {Pass} pass */
  draw({ target, clears, draws }) {
    this.#pipeline ??= this.#compile();
    const view = target ? this.#gpu.view(target.handle) : this.#canvasTexture().createView();
    const pass = this.#gpu.commands.beginRenderPass({
      colorAttachments: [{ view, loadOp: clears ? "clear" : "load", storeOp: "store" }],
    });
    pass.setPipeline(this.#pipeline);
    for (const { textures, first, count } of draws) {
      pass.setBindGroup(0, this.#gpu.bindings(this.#pipeline, textures));
      pass.draw(count, 1, first);
    }
    pass.end();
  }

  #canvasTexture() {
    // Firefox forgets the configuration whenever a bitmap is taken.
    if (!this.#context.getConfiguration?.())
      this.#context.configure({ device: this.#gpu.device, format, alphaMode: "premultiplied" });
    return this.#context.getCurrentTexture();
  }

  #compile() {
    const module = this.#gpu.device.createShaderModule({ code: wgsl() });
    /** @type {GPUBlendComponent} */
    const over = { dstFactor: "one-minus-src-alpha" };
    return this.#gpu.device.createRenderPipeline({
      layout: "auto",
      vertex: { module },
      fragment: { module, targets: [{ format, blend: { color: over, alpha: over } }] },
    });
  }

  /** @param {() => void} work */
  run(work) {
    return this.#verdictOn(this.#gpu.checked(work).passed);
  }

  /** @param {Promise<void>} passed */
  async #verdictOn(passed) {
    await passed.catch(() => {
      this.hasFailed = true;
    });
    // An earlier picture may have left this one a texture that was never drawn.
    return !this.hasFailed;
  }

  /** @param {() => Texture} work @param {number} size */
  read(work, size) {
    const gpu = this.#gpu;
    const { value, passed } = gpu.checked(() => {
      const { handle: texture, width, height } = work();
      const buffer = gpu.buffer(4 * width * height);
      const place = { buffer, bytesPerRow: 4 * width };
      gpu.commands.copyTextureToBuffer({ texture }, place, [width, height]);
      return gpu.read(buffer, size, (bytes) => bytes.slice()).finally(() => gpu.release(buffer));
    });
    const read = Promise.all([value, this.#verdictOn(passed)]);
    read.catch(() => {}); // nobody may ask
    return async () => {
      const [bytes, isDrawn] = await read;
      if (!isDrawn) throw new Error("WebGPU has failed");
      return bytes;
    };
  }

  close() {
    this.#context.unconfigure();
  }
}
