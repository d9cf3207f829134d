// Firefox looks for finished work only every 100 ms, or when more is submitted. Left alone, no
// model would reach ten frames a second there.

const LATE_MS = 50;
const PROMPT_MS = 1;

/** @typedef {<T>(work: Promise<T>) => Promise<T>} Wait it settles as soon as the GPU allows */

/**
 * How to wait for this device, which must be idle now.
 * @param {GPUDevice} device
 * @returns {Promise<Wait>}
 */
export async function waitingFor({ queue }) {
  const start = performance.now();
  // The first may happen to come just before the browser looks.
  await queue.onSubmittedWorkDone();
  await queue.onSubmittedWorkDone();
  if (performance.now() - start < LATE_MS) return (work) => work;
  return (work) => {
    const timer = setInterval(() => queue.submit([]), PROMPT_MS);
    return work.finally(() => clearInterval(timer));
  };
}
