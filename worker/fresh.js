// The first script of each page of a built site. pixlift/cli/fresh.py adds the call of `keepFresh`.
// A reload asks the host for the page alone, and takes its scripts and styles from the browser's
// cache. Where those may be of another version, this renews them before any runs, and reloads.

/** Asks the host whether a file has changed, if the browser has kept it. @param {string} url */
async function renew(url) {
  const kept = await fetch(url, { cache: "only-if-cached", mode: "same-origin" });
  await kept.body?.cancel();
  if (kept.status !== 504) await (await fetch(url, { cache: "no-cache" })).arrayBuffer();
}

/**
 * @param {string} version a checksum of the app's scripts and styles
 * @param {string[]} paths theirs, from the top of the site
 */
// biome-ignore lint/correctness/noUnusedVariables: the build adds the call
function keepFresh(version, paths) {
  const top = new URL("../", Object(document.currentScript).src);
  const urls = paths.map((path) => top + path);
  // Its value is the version that the browser's cache holds, or empty if that is in doubt.
  const key = `pixlift ${top.pathname}`;
  let known;
  try {
    known = localStorage.getItem(key);
    if (known === version) return;
    localStorage.setItem(key, "");
  } catch {
    // With nowhere to note it, a reload would never be the last. The visitor's next one will do.
    Promise.allSettled(urls.map(renew));
    return;
  }

  const [navigation] = performance.getEntriesByType("navigation");
  if (known === null && Object(navigation).type !== "reload") {
    // A first visit, unless the browser has cleared its storage and kept its cache.
    localStorage.setItem(key, version);
    new PerformanceObserver((entries) => {
      for (const { name, transferSize } of entries.getEntries().map(Object)) {
        if (transferSize === 0 && urls.includes(name)) localStorage.setItem(key, "");
      }
    }).observe({ type: "resource", buffered: true });
    return;
  }
  stop();
  Promise.allSettled(urls.map(renew)).then(() => {
    localStorage.setItem(key, version);
    // Firefox keeps styles in a second cache, which only its own argument for this goes round.
    Object(location).reload(true);
  });
}
