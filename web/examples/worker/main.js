import { PythonWorker } from "../../pixlift/client.js";

const [img, canvas] = [document.images[0], document.getElementsByTagName("canvas")[0]];
const status = /** @type {HTMLElement} */ (document.getElementById("status"));

const loading = img.decode().catch(() => Promise.reject(new Error(`${img.src} did not load`)));
const [python] = await Promise.all([PythonWorker.start({ script: "app.py" }), loading]);
status.textContent = "Running crop() in app.py";
await python.call("crop", [img, canvas], { transfer: [canvas] });
status.textContent = "Python cropped the photo, in a worker";
