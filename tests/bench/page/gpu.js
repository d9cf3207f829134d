// From a frame to the screen on WebGPU. gpu.py, a folder above, calls the functions of `bench`.
//
// A peer's `run(frame, look)` ends when the GPU has finished, and gives a classifier's logits. It
// hands its canvas to any `look` as soon as it has drawn, as a WebGPU canvas cannot be read later.
// A peer also has `batch()`, which gives the model's last input, and `close()`.
import { byHand } from "./by_hand.js";
import { cameraFrame, download, HEIGHT, importPython, WIDTH } from "./common.js";
import { traffic } from "./traffic.js";
import { withTransformers } from "./with_transformers.js";

const PAUSE_MS = 10; // for the last contender's canvas to reach the screen
const SIDES = ["pixlift", "by hand", "transformers.js"];

const python = await importPython("gpu");
const site = await (await fetch("pixlift/site.json")).json();
const { BlobSource, Input, MP4, VideoSampleSink } = await import(`./pixlift/${site.video}`);
const clip = new Blob([await download("clip.mp4")]);
const backdrop = await createImageBitmap(new Blob([await download("photo.jpg")]), {
  imageOrientation: "flipY",
});

const device = await (
  await navigator.gpu.requestAdapter({ powerPreference: "high-performance" })
).requestDevice();
const probe = device.createTexture({
  size: [1, 1],
  format: "rgba8unorm",
  usage: GPUTextureUsage.COPY_DST | GPUTextureUsage.RENDER_ATTACHMENT,
});

/** Waits until the GPU has drawn a 2D canvas, which it must do before it can copy a pixel of it. */
function drawn(source) {
  device.queue.copyExternalImageToTexture({ source }, { texture: probe }, [1, 1]);
  return device.queue.onSubmittedWorkDone();
}

const newCanvas = () =>
  document.body.appendChild(
    Object.assign(document.createElement("canvas"), { width: WIDTH, height: HEIGHT }),
  );
const canvases = Object.fromEntries(SIDES.map((side) => [side, newCanvas()]));
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Chromium takes a canvas off the GPU if it is read, so the checks read copies. */
function copyOf(canvas) {
  const copy = new OffscreenCanvas(canvas.width, canvas.height);
  copy.getContext("2d", { willReadFrequently: true }).drawImage(canvas, 0, 0);
  return copy;
}

async function withFrame(use, frame = cameraFrame()) {
  try {
    return await use(frame);
  } finally {
    frame.close();
  }
}

async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

let app;
let work;
let peers = {};
let staged = [];

/** One frame's milliseconds. Ours are taken in Python, where an app's loop would be. */
const once = (side, frame) =>
  side === "pixlift" ? app.time_one(frame) : timed(() => peers[side].run(frame));

/** Decoding runs ahead of it, but it begins a frame only when the last is on the screen. */
async function playByHand() {
  const input = new Input({ source: new BlobSource(clip), formats: [MP4] });
  let count = 0;
  for await (const sample of new VideoSampleSink(await input.getPrimaryVideoTrack()).samples()) {
    await withFrame(peers["by hand"].run, sample.toVideoFrame());
    sample.close();
    count++;
  }
  input.dispose();
  return count;
}

const planes = new Uint8Array(WIDTH * HEIGHT * 1.5);
const sent = device.createBuffer({ size: planes.length, usage: GPUBufferUsage.COPY_DST });
/** Unlike `drawn`, this does not make a software adapter read the whole canvas back. */
async function presented() {
  await device.queue.onSubmittedWorkDone();
  await new Promise(requestAnimationFrame);
}

// Loops over the staged frames, whose cost to this thread the caller measures.
const LOOPS = {
  pixlift: () => app.loop(staged).then(presented),
  async "by hand"() {
    for (const frame of staged) await peers["by hand"].run(frame);
    await presented();
  },
  async onnxruntime() {
    for (const _ of staged) await peers["by hand"].runModelAlone();
  },
  async copy() {
    for (const frame of staged) {
      await frame.copyTo(planes);
      device.queue.writeBuffer(sent, 0, planes);
    }
  },
};

globalThis.bench = {
  /** Loads a model for each side. */
  async load(folder) {
    app = await withFrame((frame) =>
      python.start(folder, frame, backdrop, canvases.pixlift, drawn),
    );
    work = JSON.parse(app.description());
    const config = await (await fetch(`${folder}/preprocessor_config.json`)).json();
    Object.assign(work, { folder, backdrop, mean: config.image_mean, std: config.image_std });
    peers = {
      "by hand": await byHand(work, canvases["by hand"]),
      "transformers.js": await withTransformers(work, canvases["transformers.js"], drawn),
    };
  },

  /** Each side's distances from what it should equal. */
  async check() {
    const ours = await withFrame((frame) => app.distances_from_cpu(frame, copyOf));
    const distances = { pixlift: JSON.parse(ours) };
    for (const [side, peer] of Object.entries(peers)) {
      let shown;
      const look = (canvas) => (shown = copyOf(canvas));
      const answer = (await withFrame((frame) => peer.run(frame, look))) ?? shown;
      distances[side] = JSON.parse(app.distances_of_peer(await peer.batch(), answer, work.std));
    }
    return distances;
  },

  /** Each side's median milliseconds. They take turns, so that they share the machine's noise. */
  async race(warmUp, rounds) {
    const times = SIDES.map(() => []);
    for (let round = 0; round < warmUp + rounds; round++) {
      for (const turn of SIDES.keys()) {
        const number = (round + (round % 2 ? turn : SIDES.length - turn)) % SIDES.length;
        await withFrame(async (frame) => {
          await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
          times[number].push(await once(SIDES[number], frame));
        });
      }
    }
    return Object.fromEntries(SIDES.map((side, n) => [side, median(times[n].slice(warmUp))]));
  },

  /** Frames a second over the clip. */
  async rates(frames, rounds) {
    const players = { pixlift: () => app.play(clip), "by hand": playByHand };
    const rates = { pixlift: [], "by hand": [] };
    for (let round = 0; round < rounds; round++) {
      for (const [side, play] of Object.entries(players)) {
        const [start, count] = [performance.now(), await play()];
        if (count !== frames) throw new Error(`${side} showed ${count} frames`);
        rates[side].push((1000 * count) / (performance.now() - start));
      }
    }
    return { pixlift: median(rates.pixlift), "by hand": median(rates["by hand"]) };
  },

  /** The bytes that cross for one more frame. */
  async traffic(side) {
    Object.assign(traffic, { up: 0, down: 0 });
    await withFrame((frame) => once(side, frame));
    return { ...traffic };
  },

  /** Small frames run the same code, and take a software adapter far less time. */
  async warmUp(count) {
    const size = { codedWidth: 256, codedHeight: 144 };
    const small = new VideoFrame(planes, { format: "NV12", timestamp: 0, ...size });
    await withFrame((frame) => app.loop(Array(count).fill(frame)), small);
  },

  async stage(count) {
    await app.finished();
    for (const frame of staged) frame.close();
    staged = Array.from({ length: count }, cameraFrame);
  },
  loop: (name) => LOOPS[name](),

  async close() {
    await app.close();
    for (const one of Object.values(peers)) await one.close();
  },
};
