// What Python can ask of the site, as the module `pixlift_site`. pixlift/host/browser/site.py reads it.
import { importModule } from "./entries/current.js";
import * as video from "./video.js";

/** @import { Progress } from "./client.d.ts" */
/** @import { Site } from "./entries/current.js" */

const LEAST_GAP_MS = 50;
// How much of what is left of the bar one download takes, as another may follow.
const SHARE = 0.8;

/** @param {number} bytes */
const megabytes = (bytes) => (bytes / 1e6).toFixed(1);

/** The script's own progress: a model's download, or a loop over `ui.progress`. */
class Reporter {
  /** @type {((progress: Progress) => void) | undefined} */
  #post;
  #fraction = 0;
  #from = 0;
  #loaded = Infinity;
  #time = -Infinity;

  /** @param {(progress: Progress) => void} post @param {number} [fraction] so far */
  sendTo(post, fraction = 0) {
    this.#post = post;
    this.#fraction = fraction;
  }

  /** @param {number} loaded @param {number} [total] */
  reportDownload(loaded, total) {
    if (loaded < this.#loaded) this.#from = this.#fraction;
    this.#loaded = loaded === total ? Infinity : loaded;
    if (loaded !== total && performance.now() - this.#time < LEAST_GAP_MS) return;
    this.#time = performance.now();
    // With no total, it creeps towards the end.
    const done = loaded / (total || loaded + 50e6);
    this.#fraction = Math.max(this.#fraction, this.#from + (1 - this.#from) * SHARE * done);
    const size = total ? `${megabytes(loaded)} of ${megabytes(total)}` : megabytes(loaded);
    const message = `Loading a model: ${size} MB`;
    this.#post?.({ stage: "script", fraction: this.#fraction, message, loaded, total });
  }

  /** @param {number} done @param {number} [count] */
  reportLoop(done, count) {
    const message = `Working: ${count ? `${done} of ${count}` : `${done} done`}`;
    this.#post?.({ stage: "script", fraction: this.#fraction, message, done, count });
  }
}

export const reporter = new Reporter();

// `draw` cannot wait, so its scripts are fetched while Python starts. Without them, the CPU draws.
/** @type {object | undefined} */
let screen;
import("./screen/index.js").then((scripts) => (screen = scripts), console.warn);

/** @param {Site} site */
export function servicesOf(site) {
  return {
    /** @param {keyof Site} role */
    urlOf: (role) => site[role],
    importModule,
    get screen() {
      return screen;
    },
    video,
    reportDownload: reporter.reportDownload.bind(reporter),
    reportProgress: reporter.reportLoop.bind(reporter),
  };
}
