// The line under the picture: what is running, how far and how fast, and where the model runs.
import { box, button, make, setText } from "./dom.js";

/** @import { Progress } from "../client.d.ts" */
/** @typedef {{ provider: string, threads: number, count: number }} Models */

// A run that ends sooner than this is not worth a bar.
const QUICK_MS = 400;
const STEADY_MS = 500;
const PLACES = new Map([
  ["wasm", "the CPU (wasm)"],
  ["webgpu", "the GPU (WebGPU)"],
]);

/** @param {number} count @param {string} noun */
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} ms */
function duration(ms) {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  const seconds = Math.round(ms / 1000);
  if (seconds >= 60) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${seconds < 10 ? Math.round(ms / 100) / 10 : seconds} s`;
}

/** @param {number} count @param {number} ms */
function frameRate(count, ms) {
  const rate = (1000 * count) / ms;
  return `${rate.toFixed(rate < 10 ? 1 : 0)} frames a second`;
}

/** @param {Models} models */
function placeOf({ provider, threads, count }) {
  const details = [`Model on ${PLACES.get(provider) ?? provider}`];
  if (provider === "wasm") details.push(counted(threads, "thread"));
  if (count > 1) details.push(`${count} sessions`);
  return details.join(", ");
}

export class Status {
  #text = make("span", { className: "state" });
  #models = make("span", { className: "models" });
  #bar = make("progress", { hidden: true, ariaLabel: "Progress" });
  // Only the start and the end of a job are said aloud.
  #spoken = make("span", { className: "unseen", role: "status" });
  #action = button("", () => (this.#isBusy ? this.#cancel() : this.#again()), { hidden: true });
  element = box(
    "status",
    this.#bar,
    make("p", {}, this.#text, this.#models, this.#spoken),
    this.#action,
  );
  #isBusy = false;
  #timer = 0;
  /** @type {{ done: number, at: number } | undefined} what a speed is measured from */
  #since;
  #cancel;
  #again;

  /** @param {() => void} cancel @param {() => void} again */
  constructor(cancel, again) {
    this.#cancel = cancel;
    this.#again = again;
  }

  /** @param {string} text shown with a bar and Cancel, unless the job ends soon */
  begin(text) {
    clearTimeout(this.#timer);
    this.#isBusy = true;
    this.#since = undefined;
    this.#timer = setTimeout(() => {
      this.#showBar(text);
      setText(this.#spoken, text);
    }, QUICK_MS);
  }

  /**
   * @param {string} text
   * @param {{ spoken?: string, mayRepeat?: boolean }} [options]
   */
  end(text, { spoken = text, mayRepeat = false } = {}) {
    clearTimeout(this.#timer);
    this.#isBusy = false;
    this.#since = undefined;
    this.#bar.hidden = true;
    Object.assign(this.#action, { textContent: "Run again", hidden: !mayRepeat });
    setText(this.#text, text);
    setText(this.#spoken, spoken);
  }

  /** @param {number} began @param {string} spoken */
  finish(began, spoken) {
    this.end(`Done in ${duration(performance.now() - began)}`, { spoken });
  }

  /** Of a model's download or of `ui.progress`. @param {Progress} progress */
  report({ message, done, count, loaded, total }) {
    if (!this.#isBusy) return;
    if (done === undefined) this.#showBar(message, loaded, total);
    else this.#showBar(message + this.#timeLeft(done, count), done, count);
  }

  /** @param {number} done @param {number} total */
  reportVideo(done, total) {
    const left = this.#timeLeft(done, total);
    const { done: from, at } = Object(this.#since);
    const rate = done > from ? `, ${frameRate(done - from, performance.now() - at)}` : "";
    this.#showBar(`Frame ${done} of ${total}${rate}${left}`, done, total);
  }

  /** @param {number} done the frames so far */
  reportCamera(done) {
    const [since, at] = [this.#since, performance.now()];
    if (since && done >= since.done) {
      if (done === since.done || at - since.at < STEADY_MS) return;
      setText(this.#text, frameRate(done - since.done, at - since.at));
    }
    this.#since = { done, at };
  }

  /** @param {Models[]} models */
  showModels(models) {
    setText(this.#models, models.map(placeOf).join("; "));
  }

  /** @param {number} done @param {number} [total] */
  #timeLeft(done, total = 0) {
    const at = performance.now();
    if (!this.#since || done < this.#since.done || !done) this.#since = { done, at };
    const each = (at - this.#since.at) / (done - this.#since.done);
    if (!(each < Infinity && done < total)) return "";
    return `, about ${duration(1000 * Math.ceil((each * (total - done)) / 1000))} left`;
  }

  /** @param {string} text @param {number} [done] @param {number} [total] */
  #showBar(text, done = 0, total = 0) {
    clearTimeout(this.#timer);
    if (total) this.#bar.value = done / total;
    else this.#bar.removeAttribute("value");
    this.#bar.hidden = this.#action.hidden = false;
    setText(this.#action, "Cancel");
    setText(this.#text, text);
  }
}
