// Fetching a site's files, with errors that name the cause.

/** @param {string} url */
export async function request(url) {
  const response = await fetch(url, { cache: "no-cache" }).catch((error) => {
    throw new Error(`cannot fetch ${url}: ${error.message}`);
  });
  if (!response.ok) throw new Error(`cannot fetch ${url}: HTTP status ${response.status}`);
  return response;
}

/** @param {string} url */
export async function download(url) {
  const response = await request(url);
  const cutShort = `cannot fetch ${url}: the download was cut short`;
  const content = await response.arrayBuffer().catch((error) => {
    throw new Error(`${cutShort} (${error.message}); try again`);
  });
  // Firefox and WebKit may hand over a part, with no error. Content-Length counts compressed
  // bytes, and another origin does not show whether they are.
  const { type, headers } = response;
  const isPlain = type === "basic" && !headers.has("Content-Encoding");
  const promised = isPlain ? Number(headers.get("Content-Length")) : 0;
  if (content.byteLength < promised) {
    throw new Error(`${cutShort}, at ${content.byteLength} of ${promised} bytes; try again`);
  }
  return new Uint8Array(content);
}
