// A 720p camera, streamed to a worker.
import { PythonWorker } from "./pixlift/client.js";

const video = { width: 1280, height: 720, frameRate: 60 };
const stream = await navigator.mediaDevices.getUserMedia({ video });
const python = await PythonWorker.start({ script: "app.py" });
globalThis.watch = (count) => python.call("watch", [stream, count]);
