// From navigation to the first crop, in a worker.
import { PythonWorker } from "./pixlift/client.js";

const python = await PythonWorker.start({ script: "app.py" });
await python.call("crop", [new ImageData(1280, 720)]);
globalThis.finished = performance.now();
