// The screen's driver on WebGL 2, for where no model runs on WebGPU.

import { fragmentGlsl, STORE_WIDTH, TEXTURES, vertexGlsl } from "./shader.js";

/** @import { Pass, Texture } from "./index.js" */

// Not every browser counts these as a major caveat.
const SOFTWARE = /swiftshader|llvmpipe|softpipe|software|basic render/i;
// WebKit hides its renderer's name, and Mesa's software is known by its widest line.
const SOFTWARE_LINE_WIDTH = 255;

/** @param {WebGL2RenderingContext} gl */
const lose = (gl) => gl.getExtension("WEBGL_lose_context")?.loseContext();

/** A driver, unless there is no WebGL 2 here that is good enough. @param {boolean} allowsSoftware */
export function openWebgl(allowsSoftware) {
  const options = { antialias: false, depth: false, failIfMajorPerformanceCaveat: !allowsSoftware };
  // In WebKit only an element may have WebGL.
  const gl = /** @type {WebGL2RenderingContext | null} */ (
    (globalThis.OffscreenCanvas && new OffscreenCanvas(1, 1).getContext("webgl2", options)) ??
      globalThis.document?.createElement("canvas").getContext("webgl2", options)
  );
  if (!gl) return undefined;
  const info = gl.getExtension("WEBGL_debug_renderer_info");
  const renderer = gl.getParameter(info?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER);
  const isFit = gl.getParameter(gl.MAX_TEXTURE_SIZE) >= STORE_WIDTH;
  const [, widestLine] = gl.getParameter(gl.ALIASED_LINE_WIDTH_RANGE) ?? [];
  const isSoftware = SOFTWARE.test(renderer) || widestLine === SOFTWARE_LINE_WIDTH;
  if (isFit && (allowsSoftware || !isSoftware)) return new WebglDriver(gl);
  return lose(gl);
}

class WebglDriver {
  #gl;
  /** @type {WebGLFramebuffer | undefined} */
  #framebuffer;
  /** @type {WebGLBuffer[]} */
  #spareBuffers = [];
  #hasAllocated = false;
  #hasErred = false;

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.#gl = gl;
    this.canvas = gl.canvas;
  }

  get hasFailed() {
    return this.#hasErred || this.#gl.isContextLost();
  }

  #start() {
    const gl = this.#gl;
    const program = gl.createProgram();
    for (const [at, code] of [fragmentGlsl(), vertexGlsl()].entries()) {
      const shader = Object(gl.createShader(at ? gl.VERTEX_SHADER : gl.FRAGMENT_SHADER));
      gl.shaderSource(shader, code);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    gl.useProgram(program);
    for (const [unit, name] of TEXTURES.entries())
      gl.uniform1i(gl.getUniformLocation(program, name), unit);
    gl.disable(gl.DITHER);
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
    return gl.createFramebuffer();
  }

  /** @param {number} width @param {number} height @param {boolean} holdsWords */
  create(width, height, holdsWords) {
    const gl = this.#gl;
    const texture = gl.createTexture();
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.texStorage2D(gl.TEXTURE_2D, 1, holdsWords ? gl.R32UI : gl.RGBA8, width, height);
    for (const filter of [gl.TEXTURE_MIN_FILTER, gl.TEXTURE_MAG_FILTER])
      gl.texParameteri(gl.TEXTURE_2D, filter, gl.NEAREST);
    this.#hasAllocated = true;
    return texture;
  }

  /** @param {WebGLTexture} texture */
  destroy(texture) {
    this.#gl.deleteTexture(texture);
  }

  /** @param {WebGLTexture} texture @param {number} top @param {number} rows @param {Uint32Array} words */
  write(texture, top, rows, words) {
    const gl = this.#gl;
    const { TEXTURE_2D, RED_INTEGER, UNSIGNED_INT } = gl;
    gl.bindTexture(TEXTURE_2D, texture);
    gl.texSubImage2D(TEXTURE_2D, 0, 0, top, STORE_WIDTH, rows, RED_INTEGER, UNSIGNED_INT, words);
  }

  /** @param {Pass} pass */
  draw({ target, clears, draws }) {
    const gl = this.#gl;
    const { FRAMEBUFFER, TEXTURE_2D } = gl;
    const { width, height } = target ?? this.canvas;
    this.#framebuffer ??= this.#start();
    gl.bindFramebuffer(FRAMEBUFFER, target ? this.#framebuffer : null);
    if (target)
      gl.framebufferTexture2D(FRAMEBUFFER, gl.COLOR_ATTACHMENT0, TEXTURE_2D, target.handle, 0);
    // A browser that is short of memory may give a canvas fewer pixels than it was asked for.
    else this.#hasErred ||= gl.drawingBufferWidth < width || gl.drawingBufferHeight < height;
    gl.viewport(0, 0, width, height);
    if (clears) gl.clear(gl.COLOR_BUFFER_BIT);
    for (const { textures, first, count } of draws) {
      for (const [unit, texture] of textures.entries()) {
        gl.activeTexture(gl.TEXTURE0 + unit);
        gl.bindTexture(TEXTURE_2D, texture);
      }
      gl.drawArrays(gl.TRIANGLES, first, count);
    }
  }

  /**
   * A command that fails is skipped, and the others are drawn. Asking whether one has makes this
   * thread wait, so that is done only where it is likely, or would show what is to be hidden.
   * @param {() => void} work @param {boolean} isSecret
   */
  run(work, isSecret) {
    work();
    if (isSecret || this.#hasAllocated) this.#hasErred ||= Boolean(this.#gl.getError());
    this.#hasAllocated = false;
    if (this.hasFailed) throw new Error("WebGL has failed");
  }

  /** @param {() => Texture} work @param {number} size */
  read(work, size) {
    const gl = this.#gl;
    const { PIXEL_PACK_BUFFER } = gl;
    const buffer = this.#spareBuffers.pop() ?? gl.createBuffer();
    const { width, height } = work();
    gl.bindBuffer(PIXEL_PACK_BUFFER, buffer);
    gl.bufferData(PIXEL_PACK_BUFFER, 4 * width * height, gl.STREAM_READ);
    gl.readPixels(0, 0, width, height, gl.RGBA, gl.UNSIGNED_BYTE, 0);
    // With a fence, a browser copies the buffer as soon as it is ready.
    const fence = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
    gl.flush();
    return async () => {
      const bytes = new Uint8Array(size);
      this.run(() => {
        if (fence) gl.clientWaitSync(fence, 0, 0);
        gl.bindBuffer(PIXEL_PACK_BUFFER, buffer);
        gl.getBufferSubData(PIXEL_PACK_BUFFER, 0, bytes);
        gl.deleteSync(fence);
      }, true);
      this.#spareBuffers.push(buffer);
      return bytes;
    };
  }

  close() {
    if (!this.#gl.isContextLost()) lose(this.#gl);
  }
}
