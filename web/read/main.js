import { showPython } from "../code.js";
import { requireModel, runOnPhotos } from "../models.js";
import { byId, onProgress } from "../page.js";
import { PRINTED_PAGE } from "../photos.js";
import { PythonWorker } from "../pixlift/client.js";

/** @typedef {{ text: string, row: number }} Line */

const canvas = Object.assign(document.createElement("canvas"), { ariaHidden: "true" });

async function start() {
  await requireModel(["det.onnx", "rec.onnx", "alphabet.txt"]);
  return PythonWorker.start({ script: "app.py", files: ["alphabet.txt"], onProgress });
}

/** @param {Line[]} row */
function listItem(row) {
  const textContent = row.map(({ text }) => text).join("\t");
  return Object.assign(document.createElement("li"), { textContent });
}

runOnPhotos({
  sample: PRINTED_PAGE,
  start,
  clear: () => byId("lines").replaceChildren(),
  async run(python, file, signal) {
    /** @type {Line[]} */
    const lines = await python.call("read", [file, canvas], { transfer: [canvas], signal });
    byId("stage").append(canvas);
    const rows = Map.groupBy(lines, ({ row }) => row);
    byId("lines").replaceChildren(...Array.from(rows.values(), listItem));
    return `Lines in ${file.name}: ${lines.length}`;
  },
});
showPython("app.py");
