// Fetches and inflates an archive for bundle.js, which passes the URL as this worker's name.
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
