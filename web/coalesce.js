// Keeps slow work up with quick changes.

/**
 * Calls that come while `work` runs lead to one more run, and never to a queue.
 * @param {() => Promise<void>} work
 */
export function coalesce(work) {
  let isBusy = false;
  let isStale = false;
  return async () => {
    isStale = true;
    if (isBusy) return;
    isBusy = true;
    try {
      while (isStale) {
        isStale = false;
        await work();
      }
    } finally {
      isBusy = false;
    }
  };
}
