import { PythonWorker } from "../../pixlift/client.js";

const canvas = document.getElementsByTagName("canvas")[0];
const status = /** @type {HTMLElement} */ (document.getElementById("status"));

if (!isSecureContext) throw new Error("The camera needs a page on https or localhost");
const camera = await navigator.mediaDevices.getUserMedia({ video: true }).catch((error) => {
  throw new Error(`The camera did not start (${error})`);
});
try {
  status.textContent = "Loading Python";
  const python = await PythonWorker.start({ script: "app.py" });
  status.textContent = "Running invert() in app.py";
  await python.call("invert", [camera, canvas], { transfer: [canvas] });
  status.textContent = "The camera stopped";
} finally {
  for (const track of camera.getTracks()) track.stop();
}
