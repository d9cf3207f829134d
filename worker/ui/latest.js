// One job at a time, of which only the newest waits.

/** @typedef {(signal: AbortSignal) => Promise<void>} Job it handles its own errors */

export class Latest {
  /** @type {AbortController | undefined} */
  #running;
  /** @type {Job | undefined} */
  #next;

  /**
   * @param {Job} job
   * @param {number} [patience] the milliseconds that a running job may still take. With none, a
   *   slider would show nothing new until it came to rest.
   */
  start(job, patience = 0) {
    const running = this.#running;
    this.#next = job;
    if (!running) this.#drain();
    else if (patience) setTimeout(() => running.abort(), patience);
    else running.abort();
  }

  get isIdle() {
    return !this.#running;
  }

  cancel() {
    this.#next = undefined;
    this.#running?.abort();
  }

  async #drain() {
    for (let job = this.#next; job; job = this.#next) {
      [this.#running, this.#next] = [new AbortController(), undefined];
      await job(this.#running.signal);
    }
    this.#running = undefined;
  }
}
