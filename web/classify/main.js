import { showPython } from "../code.js";
import { requireModel, runOnPhotos } from "../models.js";
import { byId, onProgress, reportRunning } from "../page.js";
import { COFFEE } from "../photos.js";
import { PythonWorker } from "../pixlift/client.js";

async function start() {
  const files = ["preprocessor_config.json", "labels.json"];
  await requireModel(["model.onnx", ...files]);
  const python = await PythonWorker.start({ script: "app.py", files, onProgress });
  reportRunning("Loading the model");
  await python.call("load", ["model.onnx"]).catch((error) => {
    python.terminate();
    throw error;
  });
  return python;
}

/** @param {[string, number]} guess */
function listItem([label, probability]) {
  const item = document.createElement("li");
  const meter = Object.assign(document.createElement("meter"), { value: probability });
  item.append(`${label}: ${(probability * 100).toFixed(1)}%`, meter);
  return item;
}

runOnPhotos({
  sample: COFFEE,
  start,
  clear: () => byId("labels").replaceChildren(),
  async run(python, file, signal) {
    /** @type {[string, number][]} */
    const guesses = await python.call("classify", [file], { signal });
    byId("labels").replaceChildren(...guesses.map(listItem));
  },
});
showPython("app.py");
