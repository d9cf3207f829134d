// What the pages with a model share: they run it on the photo that was chosen last.
import { byId, report, reportRunning, showError } from "./page.js";
import { choosePhotos, markChosen } from "./photos.js";

/** @import { PythonWorker } from "./pixlift/client.js" */

class MissingModel extends Error {}

/**
 * Rejects if the host says that any of these files is not beside the page. Any other failure is left
 * for the download to name.
 * @param {string[]} files
 */
export async function requireModel(files) {
  const ask = (/** @type {string} */ file) =>
    fetch(file, { method: "HEAD", cache: "no-cache" }).catch(() => undefined);
  const answers = await Promise.all(files.map(ask));
  const missing = files.filter((_, i) => answers[i]?.status === 404);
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
 * A start that failed is tried again for the next photo, for #retry, and when the network is back.
 * @param {object} page
 * @param {import("./photos.js").Sample} page.sample
 * @param {() => Promise<PythonWorker>} page.start starts Python and loads the model
 * @param {() => void} page.clear takes the last photo's results away
 * @param {(python: PythonWorker, file: File, signal: AbortSignal) => Promise<string | void>} page.run
 *   shows the results. It may return a status, in place of the file's name
 */
export function runOnPhotos({ sample, start, clear, run }) {
  /** @type {Promise<PythonWorker> | undefined} unless the last start failed */
  let starting;
  let latest = new AbortController();

  function startAnew() {
    byId("retry").hidden = byId("setup").hidden = true;
    reportRunning("Loading Python");
    const attempt = start();
    attempt.then(
      () => report("Choose a photo"),
      (error) => {
        starting = undefined;
        byId("retry").hidden = false;
        fail(error);
      },
    );
    return attempt;
  }

  const chooseAgain = choosePhotos(sample, async (loading) => {
    latest.abort();
    latest = new AbortController();
    const { signal } = latest;
    showError();
    clear();
    markChosen();
    byId("stage").replaceChildren();
    starting ??= startAnew();
    const attempt = starting;
    try {
      const { file, img, button } = await loading;
      signal.throwIfAborted();
      markChosen(button);
      byId("stage").style.setProperty("--aspect", String(img.naturalWidth / img.naturalHeight));
      byId("stage").replaceChildren(img);
      const python = await attempt;
      signal.throwIfAborted();
      reportRunning("Running the model");
      const status = await run(python, file, signal);
      signal.throwIfAborted();
      report(status || file.name);
    } catch (error) {
      if (!signal.aborted) fail(error);
    }
  });
  byId("retry").onclick = chooseAgain;
  addEventListener("online", () => starting || chooseAgain());
}
