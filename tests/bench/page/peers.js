// Each peer's best ordinary recipe, through to a result that JavaScript can read.
// A recipe is { run, prepare?, values? }. Only `run` is timed. OpenCV.js reuses its Mats.
import { loadOpenCV } from "./peers/@opencvjs/web/lib/index.js";
import pica from "./peers/pica/dist/pica.mjs";

for (const name of ["core", "backend-cpu", "backend-wasm", "backend-webgl"]) {
  const src = `peers/@tensorflow/tfjs-${name}/dist/tf-${name}.min.js`;
  await new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  });
}
const { tf } = globalThis;
tf.enableProdMode();
export const cv = await loadOpenCV();

/** `make` runs once on the backend, untimed, and returns the recipe. */
function tensorflow(backend, make) {
  let recipe;
  return {
    async prepare() {
      if (!(await tf.setBackend(backend))) throw new Error(`TensorFlow.js has no ${backend}`);
      recipe ??= make();
    },
    run: () => recipe(),
  };
}

// The data is read outside tidy, which would otherwise search every value of it for tensors.
const dataOf = (make) => () => {
  const tensor = tf.tidy(make);
  const data = tensor.dataSync();
  tensor.dispose();
  return data;
};

function cropsOf(image, boxes, side) {
  const count = boxes.length / 4;
  const indices = new Int32Array(count);
  return tf.image.cropAndResize(image, tf.tensor2d(boxes, [count, 4]), indices, [side, side]);
}

export function peersFor(frame) {
  const { width, height } = frame;
  const [source, resized, rgb] = [
    new cv.Mat(height, width, cv.CV_8UC4),
    new cv.Mat(),
    new cv.Mat(),
  ];
  const upload = () => source.data.set(frame.data);
  const shrink = () => {
    upload();
    cv.resize(source, resized, new cv.Size(640, 360), 0, 0, cv.INTER_LINEAR);
  };
  const using = (mat, use) => {
    use(mat);
    mat.delete();
  };

  return {
    tfRead: (backend) => tensorflow(backend, () => dataOf(() => tf.browser.fromPixels(frame))),
    tfCropSource: (backend, boxes) =>
      tensorflow(backend, () =>
        dataOf(() => cropsOf(tf.expandDims(tf.browser.fromPixels(frame)), boxes, 224)),
      ),
    tfCropFloats: (boxes, side) =>
      tensorflow("wasm", () => {
        const floats = tf.tidy(() =>
          tf.expandDims(tf.cast(tf.browser.fromPixels(frame), "float32")),
        );
        return dataOf(() => cropsOf(floats, boxes, side));
      }),
    tfToPixels: (backend) =>
      tensorflow(backend, () => {
        const image = tf.browser.fromPixels(frame);
        return () => tf.browser.toPixels(image);
      }),

    cvRead: () => ({
      run() {
        upload();
        cv.cvtColor(source, rgb, cv.COLOR_RGBA2RGB);
        return rgb.data;
      },
    }),
    cvCrops(boxes) {
      const count = boxes.length / 4;
      const batch = new cv.Mat(count * 224, 224, cv.CV_32FC3);
      return {
        run() {
          upload();
          for (let i = 0; i < count; i++) {
            const [y1, x1, y2, x2] = [0, 1, 2, 3].map((k) =>
              Math.round(boxes[4 * i + k] * ((k % 2 ? width : height) - 1)),
            );
            using(source.roi(new cv.Rect(x1, y1, x2 - x1 + 1, y2 - y1 + 1)), (region) =>
              cv.resize(region, resized, new cv.Size(224, 224), 0, 0, cv.INTER_LINEAR),
            );
            cv.cvtColor(resized, rgb, cv.COLOR_RGBA2RGB);
            using(batch.rowRange(i * 224, (i + 1) * 224), (row) => rgb.convertTo(row, cv.CV_32F));
          }
          return batch.data32F;
        },
      };
    },
    cvBilinear: () => ({
      run() {
        shrink();
        cv.cvtColor(resized, rgb, cv.COLOR_RGBA2RGB);
        return rgb.data;
      },
    }),
    cvLetterboxByBlob() {
      const padded = new cv.Mat();
      let blob;
      return {
        run() {
          shrink();
          cv.cvtColor(resized, rgb, cv.COLOR_RGBA2RGB);
          cv.copyMakeBorder(rgb, padded, 140, 140, 0, 0, cv.BORDER_CONSTANT, [114, 114, 114, 0]);
          blob?.delete();
          blob = cv.blobFromImage(padded, 1 / 255);
          return blob.data32F;
        },
      };
    },
    cvLetterboxByPlanes() {
      const [planes, batch] = [new cv.MatVector(), new cv.Mat(3 * 640, 640, cv.CV_32F)];
      return {
        run() {
          shrink();
          cv.split(resized, planes);
          for (let c = 0; c < 3; c++) {
            batch.data32F.fill(114 / 255, c * 640 * 640, (c * 640 + 140) * 640);
            batch.data32F.fill(114 / 255, (c * 640 + 500) * 640, (c + 1) * 640 * 640);
            using(batch.rowRange(c * 640 + 140, c * 640 + 500), (rows) =>
              using(planes.get(c), (plane) => plane.convertTo(rows, cv.CV_32F, 1 / 255)),
            );
          }
          return batch.data32F;
        },
      };
    },

    picaLanczos() {
      const resizer = pica({ features: ["wasm"] }); // so that it fails, and does not fall back to js
      const options = {
        src: frame.data,
        width,
        height,
        toWidth: 224,
        toHeight: 224,
        filter: "lanczos3",
      };
      return {
        run: () => resizer.resizeBuffer(options),
        values: (rgba) => rgba.filter((_, i) => i % 4 !== 3),
      };
    },
  };
}
