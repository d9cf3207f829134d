import { showPython } from "../code.js";
import { requireModel, runOnPhotos } from "../models.js";
import { byId, report } from "../page.js";
import { PRINTED_PAGE } from "../photos.js";
import { PythonWorker } from "../pixlift/client.js";

/** @typedef {{ text: string }} Line */

const canvas = Object.assign(document.createElement("canvas"), { ariaHidden: "true" });

async function start() {
  await requireModel(["det.onnx", "rec.onnx", "alphabet.txt"]);
  return PythonWorker.start({
    script: "app.py",
    files: ["alphabet.txt"],
    onProgress: ({ stage, message }) => report(stage === "script" ? "Loading the models" : message),
  });
}

/** @param {Line} line */
const listItem = ({ text }) => Object.assign(document.createElement("li"), { textContent: text });

runOnPhotos({
  sample: PRINTED_PAGE,
  start,
  clear: () => byId("lines").replaceChildren(),
  async run(python, file, signal) {
    /** @type {Line[]} */
    const lines = await python.call("read", [file, canvas], { transfer: [canvas], signal });
    byId("stage").append(canvas);
    byId("lines").replaceChildren(...lines.map(listItem));
    return `Lines in ${file.name}: ${lines.length}`;
  },
});
showPython("app.py");
