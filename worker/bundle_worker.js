// Fetches and inflates the archive that its name is the URL of, for bundle.js.
import { request } from "./download.js";

/** @param {string} url */
async function inflate(url) {
  const inflated = (await request(url)).body?.pipeThrough(new DecompressionStream("gzip"));
  return new Response(inflated).arrayBuffer().catch((error) => {
    throw new Error(`cannot fetch ${url}: it was cut short, or is damaged (${error.message})`);
  });
}

inflate(self.name).then(
  (zip) => postMessage({ zip }, { transfer: [zip] }),
  ({ message }) => postMessage({ failure: message }),
);
