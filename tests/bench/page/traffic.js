// Counts the bytes that cross to and from the GPU, by wrapping the browser's own methods.

export const traffic = { up: 0, down: 0 };

/** `bytesOf` gets the method's arguments, and its object as `this`. */
function count(kind, method, direction, bytesOf) {
  const original = kind.prototype[method];
  kind.prototype[method] = function (...values) {
    traffic[direction] += bytesOf.apply(this, values);
    return original.apply(this, values);
  };
}

const sidesOf = (size) => (size.width ? [size.width, size.height ?? 1] : [...size, 1]);
const viewIn = (...values) => values.find(ArrayBuffer.isView)?.byteLength ?? 0;
// The browser sends a VideoFrame up by itself, unless a camera or a decoder left it on the GPU.
const sent = new WeakSet();
function planesOf(source) {
  if (!(source instanceof VideoFrame) || sent.has(source)) return 0;
  sent.add(source);
  return source.allocationSize();
}

count(GPUQueue, "writeBuffer", "up", (_buffer, _place, data, offset = 0, length = undefined) => {
  const unit = data.BYTES_PER_ELEMENT ?? 1;
  return length === undefined ? data.byteLength - offset * unit : length * unit;
});
count(GPUQueue, "writeTexture", "up", (_texture, data, { offset = 0, bytesPerRow }, size) =>
  Math.min(data.byteLength - offset, (bytesPerRow ?? Infinity) * sidesOf(size)[1]),
);
count(GPUQueue, "copyExternalImageToTexture", "up", ({ source }, _texture, size) =>
  source instanceof VideoFrame ? planesOf(source) : 4 * sidesOf(size)[0] * sidesOf(size)[1],
);
count(GPUDevice, "importExternalTexture", "up", ({ source }) => planesOf(source));
count(GPUDevice, "createBuffer", "up", ({ size, mappedAtCreation }) =>
  mappedAtCreation ? size : 0,
);
for (const [direction, wanted] of Object.entries({ up: GPUMapMode.WRITE, down: GPUMapMode.READ }))
  count(GPUBuffer, "mapAsync", direction, function (mode, offset = 0, size = this.size - offset) {
    return mode === wanted ? size : 0;
  });

for (const kind of [WebGLRenderingContext, WebGL2RenderingContext]) {
  count(kind, "texImage2D", "up", viewIn);
  count(kind, "texSubImage2D", "up", viewIn);
  count(kind, "readPixels", "down", viewIn);
}
for (const kind of [CanvasRenderingContext2D, OffscreenCanvasRenderingContext2D]) {
  count(kind, "drawImage", "up", planesOf);
  count(kind, "putImageData", "up", (pixels) => pixels.data.length);
  count(kind, "getImageData", "down", (_x, _y, width, height) => 4 * width * height);
}
