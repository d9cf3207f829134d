// transformers.js on WebGPU. Its pipelines would stretch each of a model's planes to the frame's
// size in JavaScript, which takes seconds for SegFormer. So this calls their processor and model,
// and lets the canvas stretch the result, which is coarser than ours and far faster.
import { HEIGHT, WIDTH } from "./common.js";
import { env, pipeline, RawImage } from "./peers/transformers.js";

Object.assign(env, { allowRemoteModels: false, allowLocalModels: true, localModelPath: "./" });
env.useBrowserCache = false;
const runtime = new URL("peers/ort-wasm-simd-threaded.asyncify", location.href);
env.backends.onnx.wasm.wasmPaths = { mjs: `${runtime}.mjs`, wasm: `${runtime}.wasm` };

const small = new OffscreenCanvas(1, 1).getContext("2d");

/** A canvas of the model's size, whose pixels `colourOf` packs as little-endian RGBA. */
function layerOf({ data, dims }, colourOf) {
  const [height, width] = dims.slice(-2);
  if (small.canvas.width !== width) Object.assign(small.canvas, { width, height });
  const words = new Uint32Array(data.length);
  for (let i = 0; i < words.length; i++) words[i] = colourOf(data[i]);
  small.putImageData(new ImageData(new Uint8ClampedArray(words.buffer), width), 0, 0);
  return small.canvas;
}

/** Each layer is a composite operation and a picture. */
function show(context, ...layers) {
  for (const [operation, picture] of layers) {
    context.globalCompositeOperation = operation;
    context.drawImage(picture, 0, 0, WIDTH, HEIGHT);
  }
}

/** A peer, as gpu.js describes one. `drawn` waits until the GPU has drawn a canvas. */
export async function withTransformers({ task, folder, backdrop, tints }, canvas, drawn) {
  const { processor, model } = await pipeline(task, folder, { device: "webgpu", dtype: "fp32" });
  const reading = new OffscreenCanvas(WIDTH, HEIGHT).getContext("2d", { willReadFrequently: true });
  const screen = canvas.getContext("2d");
  const straight = tints.flatMap(([red, green, blue, alpha]) => [
    red / alpha,
    green / alpha,
    blue / alpha,
    alpha,
  ]);
  const colours = new Uint32Array(Uint8ClampedArray.from(straight, (share) => 255 * share).buffer);
  const painters = {
    "background-removal"({ matte }, frame) {
      const mask = layerOf(matte, (share) => (share * 255 + 0.5) << 24);
      show(screen, ["copy", mask], ["source-in", frame], ["destination-over", backdrop]);
    },
    "image-segmentation"(outputs, frame) {
      const [found] = processor.image_processor.post_process_semantic_segmentation(outputs);
      const overlay = layerOf(found.segmentation, (label) => colours[label]);
      screen.imageSmoothingEnabled = false; // or it would mix the classes' colours
      show(screen, ["copy", frame], ["source-over", overlay]);
    },
  };
  let inputs;
  return {
    async run(frame, look) {
      reading.drawImage(frame, 0, 0);
      inputs = await processor(RawImage.fromCanvas(reading.canvas));
      const outputs = await model(inputs);
      if (!(task in painters)) return outputs.logits.data;
      painters[task](outputs, frame);
      look?.(canvas);
      return drawn(canvas);
    },
    batch: () => inputs.pixel_values.data,
    close: () => model.dispose(),
  };
}
