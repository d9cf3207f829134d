// A generated page: it starts Python, and shows the pages that app.py declares.
import { PythonWorker } from "../client.js";
import { request } from "../download.js";
import { importModule } from "../entries/current.js";
import { acceptDrops, make, setText } from "./dom.js";
import { Failure } from "./failures.js";

/** @import { Progress } from "../client.d.ts" */

const SCRIPT = "app.py";

const [loading, stage, bar] = ["#loading", "#stage", "#loading progress"].map(
  (selector) => /** @type {HTMLElement} */ (document.querySelector(selector)),
);
// It is outside the live region, which would say each megabyte.
const amount = make("p", { className: "note" });
/** @type {import("./tabs.js").Tabs | undefined} */
let tabs;
/** @type {File[] | undefined} what was dropped or pasted before Python had started */
let early;

/** @param {Progress} progress */
function onProgress({ message, fraction, loaded = 0, total, done = 0, count }) {
  const [what, howFar = ""] = message.split(": ");
  setText(stage, what);
  setText(amount, howFar);
  Object(bar).value = total ? loaded / total : count ? done / count : fraction;
}

/** @param {Progress} progress */
function onActivity(progress) {
  for (const page of tabs?.pages ?? []) page.status.report(progress);
}

function offerSource() {
  const code = make("pre", { tabIndex: 0 });
  const details = make("details", { className: "source" }, make("summary", {}, "Source"), code);
  details.ontoggle = async () => {
    if (!details.open) return;
    try {
      code.textContent = await (await request(SCRIPT)).text();
    } catch (error) {
      code.textContent = Object(error).message;
    }
  };
  const note = make("p", { className: "note" }, "This page runs Python in your browser.");
  document.body.append(make("footer", {}, details, note));
  return details;
}

/** @param {File[]} files */
function take(files) {
  if (tabs) tabs.current.take(files);
  else early = files;
}

function acceptFiles() {
  // Without this, a file that is dropped would replace the page.
  addEventListener("dragover", (event) => {
    if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
  });
  acceptDrops(document.documentElement, take);
  addEventListener("paste", (event) => {
    const files = [...(event.clipboardData?.files ?? [])];
    if (files.length) take(files);
  });
}

async function start() {
  const [python, { Tabs }] = await Promise.all([
    PythonWorker.start({ script: SCRIPT, onProgress, onActivity }),
    importModule(new URL("tabs.js", import.meta.url).href), // so that Python does not wait for it
  ]);
  tabs = new Tabs(python, await python.call("ui:describe"));
  loading.replaceWith(...(tabs?.elements ?? []));
  if (early) take(early);
}

bar.after(amount);
const source = offerSource();
acceptFiles();
start().catch((error) => {
  const failure = new Failure();
  for (const part of [stage, bar, amount]) part.remove();
  loading.append(failure.element);
  failure.show(error, { advice: "The app did not start.", isFatal: true });
  // It may say how to get what is missing.
  source.open = Boolean(error?.traceback);
});
