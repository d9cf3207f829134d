import { showPython } from "../code.js";
import { requireModel, runOnPhotos } from "../models.js";
import { byId, onProgress } from "../page.js";
import { COFFEE } from "../photos.js";
import { PythonWorker } from "../pixlift/client.js";

/** @typedef {{ label: string, score: number }} Found */

const canvas = Object.assign(document.createElement("canvas"), { ariaHidden: "true" });

async function start() {
  await requireModel(["model/config.json"]);
  return PythonWorker.start({ script: "app.py", onProgress });
}

/** @param {Found} found */
function listItem({ label, score }) {
  const item = document.createElement("li");
  const meter = Object.assign(document.createElement("meter"), { value: score });
  item.append(`${label}: ${(score * 100).toFixed(1)}%`, meter);
  return item;
}

runOnPhotos({
  sample: COFFEE,
  start,
  clear: () => byId("objects").replaceChildren(),
  async run(python, file, signal) {
    /** @type {Found[]} */
    const objects = await python.call("detect", [file, canvas], { transfer: [canvas], signal });
    byId("stage").append(canvas);
    byId("objects").replaceChildren(...objects.map(listItem));
    return `Objects in ${file.name}: ${objects.length}`;
  },
});
showPython("app.py");
