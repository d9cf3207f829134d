// From a JPEG file to a model's answer: `pipeline` beside transformers.js, on the same ONNX file.
import { env, pipeline, RawImage } from "./peers/transformers.js";
import { loadPyodide } from "./pixlift/pyodide/pyodide.mjs";

const ROUNDS = 9;
const MOST_MS = 30_000; // a slow model stops after this, once it has had three rounds

const download = (name) => fetch(name).then((response) => response.blob());
const photo = await download("photo.jpg");
const pyodide = await loadPyodide({ packages: ["pixlift"] });
pyodide.FS.writeFile("whole.py", await (await download("whole.py")).text());
const python = pyodide.pyimport("whole");

Object.assign(env, { allowRemoteModels: false, allowLocalModels: true, localModelPath: "./" });
env.useBrowserCache = false;
// By default it takes the build that is made for WebGPU, and from a CDN.
const runtime = new URL("peers/ort-wasm-simd-threaded", location.href);
env.backends.onnx.wasm.wasmPaths = { mjs: `${runtime}.mjs`, wasm: `${runtime}.wasm` };

const sum = (values) => values.reduce((total, value) => total + value, 0);
const dot = (a, b) => sum(Array.from(a, (value, i) => value * b[i]));
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const asJson = async (blob) => JSON.parse(await blob.text());
const asFloats = async (blob) => new Float32Array(await blob.arrayBuffer());

// For each task: their options, their answer in the form of ours, and an answer's distance.
const TASKS = {
  "image-classification": {
    plain: (found) => found.map(({ label, score }) => [label, score]),
    read: asJson,
    distance: (found, truth) => [
      Math.max(...found.map(([label, score]) => Math.abs(score - truth[label]))),
    ],
  },
  "image-feature-extraction": {
    options: { pool: true },
    plain: (found) => found.data,
    read: asFloats,
    distance: (a, b) => [1 - dot(a, b) / Math.sqrt(dot(a, a) * dot(b, b))],
  },
  "object-detection": {
    options: { threshold: 0.7 },
    plain: (found) => found.map(({ label, box: b }) => [label, [b.xmin, b.ymin, b.xmax, b.ymax]]),
    read: asJson,
    distance(found, truth) {
      const apart = (a, b) => Math.max(...a.map((edge, i) => Math.abs(edge - b[i])));
      const nearest = truth.map(([label, box]) =>
        Math.min(...found.filter((one) => one[0] === label).map((one) => apart(one[1], box))),
      );
      return [Math.max(...nearest.filter(Number.isFinite)), found.length, truth.length];
    },
  },
  "image-segmentation": {
    plain(found, model) {
      const numbers = Object.entries(model.model.config.id2label);
      const labels = new Float32Array(found[0].mask.data.length);
      for (const { label, mask } of found) {
        const number = Number(numbers.find(([, name]) => name === label)[0]);
        for (let i = 0; i < labels.length; i++) if (mask.data[i]) labels[i] = number;
      }
      return labels;
    },
    read: asFloats,
    distance: (found, truth) => [sum(truth.map((label, i) => label !== found[i])) / truth.length],
  },
  "depth-estimation": {
    plain: (found) => found.predicted_depth.data,
    read: asFloats,
    distance(found, truth) {
      const most = (values) => values.reduce((a, b) => Math.max(a, b));
      const range = most(truth) + most(truth.map((depth) => -depth));
      return [most(truth.map((depth, i) => Math.abs(depth - found[i]))) / range];
    },
  },
};

/** Each side's median milliseconds, and its distance from PyTorch. Ours is first. */
async function compare(name, task, weightFiles) {
  const { options, plain, read, distance } = TASKS[task];
  await python.load(name);
  const model = await pipeline(task, name, {
    device: "wasm",
    dtype: "fp32",
    use_external_data_format: weightFiles,
  });
  let theirs;
  const sides = [
    { times: [], run: () => python.run(photo) },
    { times: [], run: async () => (theirs = await model(await RawImage.fromBlob(photo), options)) },
  ];
  const end = performance.now() + MOST_MS;
  for (let round = -1; round < (performance.now() < end ? ROUNDS : 3); round++) {
    for (const { times, run } of round % 2 ? sides : sides.toReversed()) {
      await new Promise((resolve) => setTimeout(resolve, 100));
      const start = performance.now();
      await run();
      if (round >= 0) times.push(performance.now() - start);
    }
  }
  const truth = await read(await download(`${name}/pytorch`));
  const distances = [python.answer(), plain(theirs, model)].map((one) => distance(one, truth));
  await model.dispose();
  return { times: sides.map(({ times }) => median(times)), distances };
}

async function loopAndEach(name, count) {
  await python.load(name);
  await python.run(photo);
  return python.loop_and_each(photo, count);
}

globalThis.bench = { compare, loopAndEach };
