// The page's end of a Python generator.

/** @typedef {{ done: boolean, value?: unknown } | { error: unknown }} Step */

export class Items {
  /** @type {(step: Step) => void} */
  #wake = () => {};
  /** @type {Step | undefined} */
  #last;
  /** Python's first item is a stand-in, which says that the generator is ready to be asked. */
  #ready = this.#next();

  /** @param {Step} step */
  put(step) {
    this.#wake(step);
  }

  /**
   * @param {Promise<unknown>} call settles once Python has closed the generator
   * @param {(wanted: boolean) => void} more asks for the next item, or for no more
   */
  read(call, more) {
    call
      .then(
        () => ({ done: true }),
        (error) => ({ error }),
      )
      .then((step) => {
        this.#last = step;
        this.put(step);
      });
    const items = this.#items(call, more);
    items.next(); // into its `try`, so that a `return` before the first item closes Python's too
    return items;
  }

  /** @returns {Promise<Step>} */
  #next() {
    return new Promise((resolve) => {
      this.#wake = resolve;
      if (this.#last) resolve(this.#last);
    });
  }

  /** @param {Promise<unknown>} call @param {(wanted: boolean) => void} more */
  async *#items(call, more) {
    try {
      yield;
      await this.#ready;
      for (;;) {
        more(true);
        const step = await this.#next();
        if ("error" in step) throw step.error;
        if (step.done) return;
        yield step.value;
      }
    } finally {
      await this.#ready;
      if (!this.#last) {
        more(false);
        // So that the generator's `finally` has run. What that raised is thrown, and an abort is not.
        await call.catch((error) => {
          if (error?.traceback) throw error;
        });
      }
    }
  }
}
