// How the rows of the benchmark are timed. run.py calls the functions of `bench`.
import { peersFor } from "./peers.js";
import { PythonWorker } from "./pixlift/client.js";
import { loadPyodide } from "./pixlift/pyodide/pyodide.mjs";

const WARM_UP_MS = 700; // for the engine to optimise a recipe's JavaScript and wasm
const PAUSE_MS = 10; // for the last contender's garbage collection, on other threads, to finish
const ROUNDS = 31;
const MILLISECONDS_EACH = 2500; // a slow contender stops after this, once it has five rounds

const context = new OffscreenCanvas(1920, 1080).getContext("2d", { willReadFrequently: true });
const photo = await createImageBitmap(await (await fetch("sample.jpg")).blob());
context.drawImage(photo, 0, 0, 1920, 1080);
const frame = context.getImageData(0, 0, 1920, 1080);
globalThis.frame = frame;

const pyodide = await loadPyodide({ packages: ["pixlift"] });
for (const name of ["ours.py", "app.py"])
  pyodide.FS.writeFile(name, await (await fetch(name)).text());
globalThis.pyodide = pyodide; // for profiling from the console
const [python, pixlift] = [pyodide.pyimport("ours"), pyodide.pyimport("pixlift")];
const peers = peersFor(frame);

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Median milliseconds for each recipe. They take turns, so that they share the machine's noise. */
async function race(recipes, repeat = 1) {
  const times = Object.fromEntries(Object.keys(recipes).map((name) => [name, []]));
  for (const { prepare, run } of Object.values(recipes)) {
    await prepare?.();
    const start = performance.now();
    while (performance.now() - start < WARM_UP_MS) await run();
  }
  for (let round = -1; round < ROUNDS; round++) {
    // In a fixed order, the same contender would always collect another's garbage.
    const order = Object.entries(recipes)
      .map((entry) => ({ entry, place: Math.random() }))
      .sort((a, b) => a.place - b.place);
    for (const [name, { prepare, run }] of order.map(({ entry }) => entry)) {
      if (round >= 5 && times[name].reduce((a, b) => a + b) > MILLISECONDS_EACH) continue;
      await prepare?.();
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
      const start = performance.now();
      for (let i = 0; i < repeat; i++) await run();
      if (round >= 0) times[name].push((performance.now() - start) / repeat);
    }
  }
  return Object.fromEntries(Object.entries(times).map(([name, all]) => [name, median(all)]));
}

function ours(call, backend = "wasm") {
  const { run } = python;
  return { prepare: () => pixlift.set_backend(backend), run: () => run(call) };
}

/** One copy that reads and writes as many bytes in all as the work must. */
function floor(bytes) {
  const [from, to] = [new Uint8Array(bytes / 2).fill(1), new Uint8Array(bytes / 2)];
  return { run: () => to.set(from) };
}

const RECIPES = {
  "TensorFlow.js read": (backend) => peers.tfRead(backend),
  "TensorFlow.js crop source": (backend) => peers.tfCropSource(backend, python.boxes_for(16)),
  "TensorFlow.js crop floats": () => peers.tfCropFloats(python.boxes_for(16), 224),
  "TensorFlow.js crop small": () => peers.tfCropFloats(python.boxes_for(100), 64),
  "TensorFlow.js to pixels": (backend) => peers.tfToPixels(backend),
  "OpenCV.js read": () => peers.cvRead(),
  "OpenCV.js crop source": () => peers.cvCrops(python.boxes_for(16)),
  "OpenCV.js bilinear": () => peers.cvBilinear(),
  "OpenCV.js letterbox": (way) =>
    way === "blobFromImage" ? peers.cvLetterboxByBlob() : peers.cvLetterboxByPlanes(),
  "pica lanczos": () => peers.picaLanczos(),
};

globalThis.bench = {
  renderer: () =>
    JSON.parse(pyodide.runPython("import json, pixlift; json.dumps(pixlift.diagnostics())"))
      .backends.webgl.renderer,

  /** `rivals` are [library, variant] pairs. */
  async compare({ call, backend, rivals, bytes }) {
    python.check_against_numpy(call, backend);
    const recipes = { pixlift: ours(call, backend), floor: floor(bytes) };
    const differences = {};
    for (const [library, variant] of rivals) {
      const [name, recipe] = [
        `${library} ${variant}`.trim(),
        RECIPES[`${library} ${call}`](variant),
      ];
      await recipe.prepare?.();
      const values = await recipe.run();
      differences[name] = python.mean_difference(call, backend, recipe.values?.(values) ?? values);
      recipes[name] = recipe;
    }
    return { times: await race(recipes), differences };
  },

  async alone(calls, repeat) {
    for (const call of calls) python.check_against_numpy(call, "wasm");
    const times = await race(Object.fromEntries(calls.map((call) => [call, ours(call)])), repeat);
    return calls.map((call) => ({ time: times[call], peak: python.peak_bytes(call) }));
  },

  async workerCall() {
    const source = context.getImageData(0, 0, 1280, 720);
    const [worker, { crop }] = [
      await PythonWorker.start({ script: "app.py" }),
      pyodide.pyimport("app"),
    ];
    pixlift.set_backend("wasm");
    const times = await race({
      page: { run: () => crop(source) },
      worker: { run: () => worker.call("crop", [source]) },
    });
    worker.terminate();
    return times;
  },
};
