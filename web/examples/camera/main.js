import { onProgress, report } from "../../page.js";
import { PythonWorker } from "../../pixlift/client.js";

const canvas = document.getElementsByTagName("canvas")[0];

if (!isSecureContext) throw new Error("The camera needs a page on https or localhost");
const camera = await navigator.mediaDevices.getUserMedia({ video: true }).catch((error) => {
  throw new Error(`The camera did not start (${error})`);
});
try {
  report("Loading Python");
  const python = await PythonWorker.start({ script: "app.py", onProgress });
  report("Running invert() in app.py");
  await python.call("invert", [camera, canvas], { transfer: [canvas] });
  report("The camera stopped");
} finally {
  for (const track of camera.getTracks()) track.stop();
}
