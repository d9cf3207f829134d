// How the rows of the benchmark are timed. run.py calls the functions of `bench`.
import { cameraPeers } from "./camera_peers.js";
import { imageData, input } from "./inputs.js";
import { peersFor } from "./peers.js";
import { pipelinePeers } from "./pipeline_peers.js";
import { PythonWorker } from "./pixlift/client.js";
import { loadPyodide } from "./pixlift/pyodide/pyodide.mjs";

const WARM_UP_MS = 700; // for the engine to optimise a recipe's JavaScript and wasm
const PAUSE_MS = 10; // for the last contender's garbage collection, on other threads, to finish
const ROUNDS = 31;
const MILLISECONDS_EACH = 2500; // a slow contender stops after this, once it has five rounds

const frame = imageData(1920, 1080);
Object.assign(globalThis, { frame, input });

const pyodide = await loadPyodide({ packages: ["pixlift"] });
for (const name of ["ours.py", "pipelines.py", "app.py"])
  pyodide.FS.writeFile(name, await (await fetch(name)).text());
globalThis.pyodide = pyodide; // for profiling from the console
const [python, pixlift] = [pyodide.pyimport("ours"), pyodide.pyimport("pixlift")];
const [peers, camera] = [peersFor(frame), cameraPeers(input)];

const pipelines = pipelinePeers(python.input_for);

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Median milliseconds for each recipe. They take turns, so that they share the machine's noise. */
async function race(recipes, { repeat = 1, source } = {}) {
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
      input.renew(source);
      await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
      const start = performance.now();
      let own;
      for (let i = 0; i < repeat; i++) own = await run();
      const time = typeof own === "number" && source ? own : (performance.now() - start) / repeat;
      if (round >= 0) times[name].push(time);
    }
  }
  return Object.fromEntries(Object.entries(times).map(([name, all]) => [name, median(all)]));
}

function ours(call, backend = "wasm", awaits = false) {
  const run = awaits ? python.run_async : python.run;
  return { prepare: () => pixlift.set_backend(backend), run: () => run(call) };
}

/** A peer in Python. Its result is copied out only to be checked. */
function inPython(call) {
  return { ...ours(call), values: () => python.values_of(call) };
}

/** One copy that reads and writes as many bytes in all as the work must. */
function floor(bytes) {
  const [from, to] = [new Uint8Array(bytes / 2).fill(1), new Uint8Array(bytes / 2)];
  return { run: () => to.set(from) };
}

const RECIPES = {
  "Canvas recipe frame rgb": camera.rgb,
  "Canvas recipe frame letterbox": camera.letterbox,
  "Canvas recipe frame resnet": camera.resnet,
  "Canvas recipe frame boxes": (hint) => camera.boxes(hint, python.input_for("sixteen")),
  "Canvas recipe frame box": (hint) => camera.box(hint, python.input_for("one")),
  "transformers.js frame resnet": () =>
    camera.transformers(python.RESNET_50.toJs({ dict_converter: Object.fromEntries })),
  "Bare createImageBitmap": camera.decode,
  "draw of contiguous bytes": () => ours("draw bytes"),
  "TensorFlow.js read": (backend) => peers.tfRead(backend),
  "TensorFlow.js crop source": (backend) => peers.tfCropSource(backend, python.input_for(16)),
  "TensorFlow.js crop floats": () => peers.tfCropFloats(python.input_for(16), 224),
  "TensorFlow.js crop small": () => peers.tfCropFloats(python.input_for(100), 64),
  "TensorFlow.js to pixels": (backend) => peers.tfToPixels(backend),
  "OpenCV.js read": () => peers.cvRead(),
  "OpenCV.js crop source": () => peers.cvCrops(python.input_for(16)),
  "OpenCV.js bilinear": () => peers.cvBilinear(),
  "OpenCV.js letterbox": (way) =>
    way === "blobFromImage" ? peers.cvLetterboxByBlob() : peers.cvLetterboxByPlanes(),
  'like="pillow" torchvision small': () => ours("pillow small"),
  'like="pillow" torchvision large': () => ours("pillow large"),
  "pica lanczos": () => peers.picaLanczos(),
  "OpenCV.js warp faces": pipelines.faces,
  "OpenCV.js warp page": pipelines.page,
  "OpenCV.js blur": pipelines.blur,
  "OpenCV.js regions": pipelines.regions,
  "OpenCV.js labels": (way) =>
    way === "planes" ? pipelines.labelsByPlanes() : pipelines.labelsByChannels(),
  NumPy: () => inPython("blend in NumPy"),
  "`resize` and `argmax`": () => inPython("resize and argmax"),
};

globalThis.bench = {
  renderer: () =>
    JSON.parse(pyodide.runPython("import json, pixlift; json.dumps(pixlift.diagnostics())"))
      .backends.webgl.renderer,

  /** `rivals` are [library, variant] pairs. */
  async compare({ call, backend, rivals, bytes, source }) {
    input.renew(source);
    await python.check_against_numpy(call, backend);
    const recipes = { pixlift: ours(call, backend, Boolean(source)), floor: floor(bytes) };
    const differences = {};
    for (const [library, variant] of rivals) {
      const name = `${library} ${variant}`.trim();
      const recipe = (RECIPES[`${library} ${call}`] ?? RECIPES[library])(variant);
      await recipe.prepare?.();
      const values = await recipe.run();
      if (values || recipe.values) {
        differences[name] = await python.difference(
          call,
          backend,
          recipe.values?.(values) ?? values,
        );
      }
      recipes[name] = recipe;
    }
    return { times: await race(recipes, { source }), differences };
  },

  async alone(calls, repeat) {
    for (const call of calls) await python.check_against_numpy(call, "wasm");
    const times = await race(Object.fromEntries(calls.map((call) => [call, ours(call)])), {
      repeat,
    });
    return calls.map((call) => ({ time: times[call], peak: python.peak_bytes(call) }));
  },

  /** Each call is another frame, so there is no one result to check. */
  async tracker() {
    return (await race({ track: ours("track") }, { repeat: 120 })).track;
  },

  async workerCall() {
    const source = imageData(1280, 720);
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
