// Python hears of what has ended through a function, as that costs it less than a promise.

/** @param {unknown} error */
export const messageOf = (error) => String(Object(error).message ?? error);

/**
 * Reports what an asynchronous method gives, or else why it failed.
 * @param {(outcome: unknown) => void} report @param {any} owner @param {string} method
 * @param {unknown[]} values
 */
export function call(report, owner, method, ...values) {
  owner[method](...values).then(report, (/** @type {unknown} */ error) => report(messageOf(error)));
}
