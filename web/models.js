// What the pages with a model share: they run it on the photo that was chosen last.
import { byId, report, showError } from "./page.js";
import { choosePhotos, markChosen } from "./photos.js";

/** @import { PythonWorker } from "./pixlift/client.js" */

class MissingModel extends Error {}

/**
 * Rejects unless all these files are beside the page. `runOnPhotos` then shows the page's #setup.
 * @param {string[]} files
 */
export async function requireModel(files) {
  const answers = await Promise.all(files.map((file) => fetch(file, { method: "HEAD" })));
  const missing = files.filter((_, i) => !answers[i].ok);
  if (missing.length) throw new MissingModel(missing.join(", "));
}

/** @param {unknown} error */
function fail(error) {
  if (error instanceof MissingModel) {
    byId("missing").textContent = error.message;
    byId("setup").hidden = false;
    report("Needs a model");
  } else {
    showError(error);
    report("Stopped");
  }
}

/**
 * Shows each photo in #stage, and runs on it. A later photo empties the stage and aborts `signal`.
 * @param {object} page
 * @param {import("./photos.js").Sample} page.sample
 * @param {() => Promise<PythonWorker>} page.start starts Python and loads the model
 * @param {() => void} page.clear takes the last photo's results away
 * @param {(python: PythonWorker, file: File, signal: AbortSignal) => Promise<string | void>} page.run
 *   shows the results. It may return a status, in place of the file's name
 */
export function runOnPhotos({ sample, start, clear, run }) {
  const starting = start();
  starting.then(() => report("Choose a photo"), fail);
  let latest = new AbortController();
  choosePhotos(sample, async (loading) => {
    latest.abort();
    latest = new AbortController();
    const { signal } = latest;
    showError();
    clear();
    markChosen();
    byId("stage").replaceChildren();
    try {
      const { file, img, button } = await loading;
      signal.throwIfAborted();
      markChosen(button);
      byId("stage").style.setProperty("--aspect", String(img.naturalWidth / img.naturalHeight));
      byId("stage").replaceChildren(img);
      const python = await starting;
      signal.throwIfAborted();
      report("Running the model");
      const status = await run(python, file, signal);
      signal.throwIfAborted();
      report(status || file.name);
    } catch (error) {
      if (!signal.aborted) fail(error);
    }
  });
}
