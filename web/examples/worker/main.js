import { onProgress, report, reportRunning } from "../../page.js";
import { PythonWorker } from "../../pixlift/client.js";

const [img, canvas] = [document.images[0], document.getElementsByTagName("canvas")[0]];

await img.decode().catch(() => Promise.reject(new Error(`${img.src} did not load`)));
const python = await PythonWorker.start({ script: "app.py", onProgress });
reportRunning("Running crop() in app.py");
await python.call("crop", [img, canvas], { transfer: [canvas] });
report("Python cropped the photo, in a worker");
