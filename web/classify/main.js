import { showPython } from "../code.js";
import { requireModel, runOnPhotos } from "../models.js";
import { byId, onProgress } from "../page.js";
import { COFFEE } from "../photos.js";
import { PythonWorker } from "../pixlift/client.js";

async function start() {
  await requireModel(["model/config.json"]);
  return PythonWorker.start({ script: "app.py", onProgress });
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
