// How long workers live: no longer than their page, and no shorter than they are needed.
//
// A browser may keep a page that was left, frozen, for the Back button. Its workers would keep their
// memory, and in WebKit a few such pages leave no addresses for the next page's wasm.

/** @type {Set<() => void>} */
const stops = new Set();

/** @param {PageTransitionEvent} event */
function stopAll({ persisted }) {
  if (!persisted || !stops.size) return;
  // Python's state is gone, so the page starts again, as it would if the browser had not kept it.
  addEventListener("pageshow", () => location.reload(), { once: true });
  for (const stop of stops) stop();
}

/**
 * Calls `stop` if the page is hidden for Back. The workers that a worker started end with it.
 * @param {() => void} stop ends a worker
 * @returns {() => void} to call when that worker has ended
 */
export function endWithPage(stop) {
  addEventListener("pagehide", stopAll);
  stops.add(stop);
  return () => stops.delete(stop);
}

/** @type {Worker[]} */
const threads = [];

/**
 * While onnxruntime-web waits for its threads to start, only they refer to it, and only it to them.
 * Firefox may collect them all, and the model then never loads.
 */
export function holdThreads() {
  if (!crossOriginIsolated) return;
  globalThis.Worker = new Proxy(Worker, {
    construct(target, given, subclass) {
      const worker = Reflect.construct(target, given, subclass);
      if (given[1]?.name?.startsWith("em-pthread")) {
        threads.push(worker);
        endWithPage(() => worker.terminate());
      }
      return worker;
    },
  });
}
