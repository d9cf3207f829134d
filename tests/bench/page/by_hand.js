// The peer to beat: JavaScript and WGSL around onnxruntime-web, with nothing but a classifier's
// logits ever leaving the GPU. It has a runtime of its own, of pixlift's version.
import { HEIGHT, WIDTH } from "./common.js";
import * as ort from "./peers/by-hand/ort.webgpu.bundle.min.mjs";

ort.env.webgpu.powerPreference = "high-performance";
ort.env.logLevel = "error";

const vector = (values) => `vec${values.length}f(${values})`;
const product = (shape) => shape.reduce((a, b) => a * b);

/** One bilinear sample for each of the model's pixels, in the browser's colours. */
const inputShader = ({ crop, mean, std }, [, , height, width]) => `
  @group(0) @binding(0) var frame: texture_external;
  @group(0) @binding(1) var bilinear: sampler;
  @group(0) @binding(2) var<storage, read_write> batch: array<f32>;

  @compute @workgroup_size(16, 8)
  fn main(@builtin(global_invocation_id) id: vec3u) {
    let crop = ${vector(crop)};
    let place = mix(crop.xy, crop.zw, (vec2f(id.xy) + 0.5) / ${vector([width, height])});
    let rgb = (textureSampleBaseClampToEdge(frame, bilinear, place).rgb - ${vector(mean)}) / ${vector(std)};
    let at = id.y * ${width} + id.x;
    batch[at] = rgb.r;
    batch[at + ${height * width}] = rgb.g;
    batch[at + ${2 * height * width}] = rgb.b;
  }`;

// For each task, the fourth binding of the screen's shader, and how it colours a pixel.
const COLOURINGS = {
  "background-removal": {
    binding: "var backdrop: texture_2d<f32>",
    code: "return vec4f(mix(textureLoad(backdrop, vec2u(pixel.xy), 0).rgb, rgb, stretched(0, cells, t)), 1);",
  },
  "image-segmentation": {
    binding: "var<storage> tints: array<vec4f>",
    code: `
      var best = 0u;
      var most = stretched(0, cells, t);
      for (var plane = 1u; plane < PLANES; plane++) {
        let logit = stretched(plane, cells, t);
        if (logit > most) { most = logit; best = plane; }
      }
      return vec4f(rgb * (1 - tints[best].a) + tints[best].rgb, 1);`,
  },
};

const screenShader = ({ binding, code }, [, planes, height, width]) => `
  const PLANES = ${planes}u;
  const SIZE = vec2u(${width}, ${height});
  @group(0) @binding(0) var frame: texture_external;
  @group(0) @binding(1) var bilinear: sampler;
  @group(0) @binding(2) var<storage> output: array<f32>;
  @group(0) @binding(3) ${binding};

  fn stretched(plane: u32, cells: vec4u, t: vec2f) -> f32 {
    let at = cells + plane * SIZE.x * SIZE.y;
    let pair = mix(vec2f(output[at.x], output[at.z]), vec2f(output[at.y], output[at.w]), t.x);
    return mix(pair.x, pair.y, t.y);
  }

  @vertex fn corner(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
    return vec4f(f32(i & 1) * 4 - 1, f32(i >> 1) * 4 - 1, 0, 1);
  }

  @fragment fn colour(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let place = pixel.xy / ${vector([WIDTH, HEIGHT])};
    let rgb = textureSampleBaseClampToEdge(frame, bilinear, place).rgb;
    let exact = max(place * vec2f(SIZE) - 0.5, vec2f(0));
    let t = fract(exact);
    let low = vec2u(exact);
    let high = min(low + 1, SIZE - 1);
    let cells = vec4u(low.yy, high.yy) * SIZE.x + vec4u(low.x, high.x, low.x, high.x);
    ${code}
  }`;

/** A session whose one input and one output stay in two buffers. */
async function bareModel(folder) {
  const session = await ort.InferenceSession.create(`${folder}/onnx/model.onnx`, {
    // So that a run waits for nothing. Graph capture fails to replay into a buffer of ours.
    executionProviders: [{ name: "webgpu", validationMode: "wgpuOnly" }],
  });
  const device = await ort.env.webgpu.device;
  const { STORAGE, COPY_SRC, COPY_DST } = GPUBufferUsage;
  const [input, output] = [session.inputMetadata, session.outputMetadata].map(
    ([{ name, shape }]) => {
      const size = 4 * product(shape);
      const buffer = device.createBuffer({ size, usage: STORAGE | COPY_SRC | COPY_DST });
      const tensor = ort.Tensor.fromGpuBuffer(buffer, { dataType: "float32", dims: shape });
      return { buffer, shape, named: { [name]: tensor } };
    },
  );
  return {
    device,
    input,
    output,
    run: () => session.run(input.named, output.named),
    close: () => session.release(),
  };
}

/** A function that gives a buffer's floats. */
function reader(device, buffer) {
  const usage = GPUBufferUsage.MAP_READ | GPUBufferUsage.COPY_DST;
  const staging = device.createBuffer({ size: buffer.size, usage });
  return async () => {
    const commands = device.createCommandEncoder();
    commands.copyBufferToBuffer(buffer, 0, staging, 0, buffer.size);
    device.queue.submit([commands.finish()]);
    await staging.mapAsync(GPUMapMode.READ);
    const floats = new Float32Array(staging.getMappedRange().slice(0));
    staging.unmap();
    return floats;
  };
}

/** A function from a VideoFrame to a bind group, which has the frame, a sampler, and the rest. */
function binder(device, pipeline, ...rest) {
  const layout = pipeline.getBindGroupLayout(0);
  const sampler = device.createSampler({ minFilter: "linear", magFilter: "linear" });
  return (source) => {
    const resources = [device.importExternalTexture({ source }), sampler, ...rest];
    const entries = resources.map((resource, binding) => ({ binding, resource }));
    return device.createBindGroup({ layout, entries });
  };
}

function filler({ device, input }, work) {
  const module = device.createShaderModule({ code: inputShader(work, input.shape) });
  const pipeline = device.createComputePipeline({ layout: "auto", compute: { module } });
  const bind = binder(device, pipeline, { buffer: input.buffer });
  return (frame) => {
    const commands = device.createCommandEncoder();
    const pass = commands.beginComputePass();
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, bind(frame));
    pass.dispatchWorkgroups(input.shape[3] / 16, input.shape[2] / 8);
    pass.end();
    device.queue.submit([commands.finish()]);
  };
}

function sentOnce(device, { task, backdrop, tints }) {
  if (task === "image-segmentation") {
    const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_DST;
    const buffer = device.createBuffer({ size: 16 * tints.length, usage });
    device.queue.writeBuffer(buffer, 0, Float32Array.from(tints.flat()));
    return { buffer };
  }
  const { TEXTURE_BINDING, COPY_DST, RENDER_ATTACHMENT } = GPUTextureUsage;
  const [size, usage] = [[WIDTH, HEIGHT], TEXTURE_BINDING | COPY_DST | RENDER_ATTACHMENT];
  const texture = device.createTexture({ size, format: "rgba8unorm", usage });
  device.queue.copyExternalImageToTexture({ source: backdrop }, { texture }, size);
  return texture.createView();
}

function painter({ device, output }, work, canvas) {
  const [context, format] = [canvas.getContext("webgpu"), navigator.gpu.getPreferredCanvasFormat()];
  context.configure({ device, format, alphaMode: "opaque" });
  const code = screenShader(COLOURINGS[work.task], output.shape);
  const module = device.createShaderModule({ code });
  const stages = { vertex: { module }, fragment: { module, targets: [{ format }] } };
  const pipeline = device.createRenderPipeline({ layout: "auto", ...stages });
  const bind = binder(device, pipeline, { buffer: output.buffer }, sentOnce(device, work));
  return (frame, look) => {
    const commands = device.createCommandEncoder();
    const view = context.getCurrentTexture().createView();
    const pass = commands.beginRenderPass({
      colorAttachments: [{ view, loadOp: "clear", storeOp: "store" }],
    });
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, bind(frame));
    pass.draw(3);
    pass.end();
    device.queue.submit([commands.finish()]);
    look?.(canvas);
    return device.queue.onSubmittedWorkDone();
  };
}

/** A peer, as gpu.js describes one. */
export async function byHand(work, canvas) {
  const model = await bareModel(work.folder);
  const { device, input, output } = model;
  const fill = filler(model, work);
  const finish =
    work.task in COLOURINGS ? painter(model, work, canvas) : reader(device, output.buffer);
  return {
    async run(frame, look) {
      fill(frame);
      await model.run();
      return finish(frame, look);
    },
    async runModelAlone() {
      await model.run();
      await device.queue.onSubmittedWorkDone();
    },
    batch: reader(device, input.buffer),
    close: model.close,
  };
}
