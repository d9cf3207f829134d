// The page's end of a Python generator.

/** @typedef {{ done: boolean, value?: unknown } | { error: unknown }} Step */

export class Items {
  /** @type {(step: Step) => void} */
  #wake = () => {};
  /** @type {Step | undefined} */
  #last;

  /** @param {Step} step */
  put(step) {
    this.#wake(step);
  }

  /**
   * @param {Promise<unknown>} call settles once Python has closed the generator
   * @param {(wanted: boolean) => void} more asks for the next item, or for no more
   */
  async *read(call, more) {
    call
      .then(
        () => ({ done: true }),
        (error) => ({ error }),
      )
      .then((step) => {
        this.#last = step;
        this.put(step);
      });
    try {
      for (;;) {
        /** @type {Step} */
        const step =
          this.#last ??
          (await new Promise((resolve) => {
            this.#wake = resolve;
          }));
        if ("error" in step) throw step.error;
        if (step.done) return;
        yield step.value;
        more(true);
      }
    } finally {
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
