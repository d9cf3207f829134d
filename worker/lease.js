// Tells a worker that is too busy to read its messages that a call has been aborted. Shared memory
// would need headers that a plain host does not send. So the page revokes the URL of an empty blob,
// which a worker can ask for synchronously.

const LEAST_GAP_MS = 200;

export const newLease = () => URL.createObjectURL(new Blob());

/** @param {string} url */
function isThere(url) {
  try {
    const request = new XMLHttpRequest();
    request.open("GET", url, false);
    request.send();
    return request.status === 200;
  } catch {
    return false;
  }
}

/** @param {string} lease @returns {() => boolean} whether it has been revoked */
export function watchLease(lease) {
  let askedAt = performance.now();
  return () => {
    if (performance.now() - askedAt < LEAST_GAP_MS) return false;
    askedAt = performance.now();
    if (isThere(lease)) return false;
    // A site's policy may bar every such request.
    const fresh = newLease();
    const mayAsk = isThere(fresh);
    URL.revokeObjectURL(fresh);
    return mayAsk;
  };
}
