// What people do with a camera frame or a photo today. `input.source` is the frame or the canvas.
// A recipe reuses its canvases and its output, and `hint` is its canvases' willReadFrequently.

const IMAGENET = { mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225] };
const UNIT = { mean: [0, 0, 0], std: [1, 1, 1] };

const contextOf = (width, height, hint) =>
  new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: hint === "cpu" });

/** The loop: a canvas as one NCHW row of `batch`. */
function normalise(context, { mean, std }, batch, row = 0) {
  const { width, height } = context.canvas;
  const { data } = context.getImageData(0, 0, width, height);
  const area = width * height;
  const [r, g, b] = std.map((value) => 1 / (255 * value));
  const [r0, g0, b0] = mean.map((value, c) => value / std[c]);
  for (let i = 0, at = 3 * area * row; i < 4 * area; i += 4, at++) {
    batch[at] = data[i] * r - r0;
    batch[at + area] = data[i + 1] * g - g0;
    batch[at + 2 * area] = data[i + 2] * b - b0;
  }
  return batch;
}

/** One rectangle of the source, as x, y, width and height, to a square. */
function square(input, hint, side, from, levels) {
  const [context, batch] = [contextOf(side, side, hint), new Float32Array(3 * side * side)];
  return {
    run() {
      context.drawImage(input.source, ...from, 0, 0, side, side);
      return normalise(context, levels, batch);
    },
  };
}

export const cameraPeers = (input) => ({
  rgb(hint) {
    const [context, rgb] = [contextOf(1920, 1080, hint), new Uint8Array(1920 * 1080 * 3)];
    return {
      run() {
        context.drawImage(input.source, 0, 0);
        const { data } = context.getImageData(0, 0, 1920, 1080);
        for (let i = 0, at = 0; i < data.length; i += 4, at += 3) {
          rgb[at] = data[i];
          rgb[at + 1] = data[i + 1];
          rgb[at + 2] = data[i + 2];
        }
        return rgb;
      },
    };
  },

  letterbox(hint) {
    const [context, batch] = [contextOf(640, 640, hint), new Float32Array(3 * 640 * 640)];
    context.fillStyle = "rgb(114 114 114)";
    context.fillRect(0, 0, 640, 640);
    return {
      run() {
        context.drawImage(input.source, 0, 140, 640, 360);
        return normalise(context, UNIT, batch);
      },
    };
  },

  // The middle 224² of the frame at 455×256.
  resnet: (hint) =>
    square(input, hint, 224, [(115 * 1920) / 455, 67.5, (224 * 1920) / 455, 945], IMAGENET),

  box: (hint, [x1, y1, x2, y2]) => square(input, hint, 112, [x1, y1, x2 - x1, y2 - y1], UNIT),

  boxes(hint, corners) {
    const [whole, context] = [contextOf(1920, 1080, hint), contextOf(224, 224, hint)];
    const batch = new Float32Array((corners.length / 4) * 3 * 224 * 224);
    return {
      run() {
        whole.drawImage(input.source, 0, 0);
        for (let i = 0; i < corners.length / 4; i++) {
          const [x1, y1, x2, y2] = corners.subarray(4 * i, 4 * i + 4);
          context.drawImage(whole.canvas, x1, y1, x2 - x1, y2 - y1, 0, 0, 224, 224);
          normalise(context, UNIT, batch, i);
        }
        return batch;
      },
    };
  },

  transformers(config) {
    const context = contextOf(1920, 1080, "cpu");
    let library;
    let processor;
    return {
      async prepare() {
        library ??= await import("./peers/transformers.js");
        processor ??= new library.ConvNextImageProcessor(config);
      },
      async run() {
        context.drawImage(input.source, 0, 0);
        return (await processor(library.RawImage.fromCanvas(context.canvas))).pixel_values.data;
      },
    };
  },

  decode: () => ({ run: async () => (await createImageBitmap(input.source)).close() }),
});
