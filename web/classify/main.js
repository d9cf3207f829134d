import { acceptFiles, byId, download, loadPhoto, report, showError } from "../page.js";
import { PythonWorker } from "../pixlift/client.js";

let latest = new AbortController();

async function start() {
  if (!(await fetch("labels.json", { method: "HEAD" })).ok) {
    throw new Error("This example needs a model. Export one with: python tools/export_model.py");
  }
  const python = await PythonWorker.start({
    script: "app.py",
    files: ["preprocessor_config.json", "labels.json"],
    onProgress: ({ message }) => report(message),
  });
  report("Loading the model");
  await python.call("load", ["model.onnx"]);
  report("Choose a photo");
  return python;
}

/** @param {[string, number]} guess */
function listItem([label, probability]) {
  const item = document.createElement("li");
  const meter = Object.assign(document.createElement("meter"), { value: probability });
  item.append(`${label}: ${(probability * 100).toFixed(1)}%`, meter);
  return item;
}

/** @param {unknown} error */
function fail(error) {
  report("Stopped");
  showError(error);
}

/** @param {File | Promise<File>} chosen */
async function classify(chosen) {
  latest.abort();
  latest = new AbortController();
  const { signal } = latest;
  showError();
  byId("labels").replaceChildren();
  byId("stage").replaceChildren();
  try {
    const file = await chosen;
    const img = await loadPhoto(file);
    signal.throwIfAborted();
    byId("stage").style.setProperty("--aspect", String(img.width / img.height));
    byId("stage").replaceChildren(img);
    const python = await starting;
    signal.throwIfAborted();
    report("Classifying");
    /** @type {[string, number][]} */
    const guesses = await python.call("classify", [file], { signal });
    byId("labels").replaceChildren(...guesses.map(listItem));
    report(file.name);
  } catch (error) {
    if (!signal.aborted) fail(error);
  }
}

const starting = start();
starting.catch(fail);
acceptFiles(classify);
classify(download("../sample.jpg"));
