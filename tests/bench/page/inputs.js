// The sources that the rows read. Each round gets a new one, so that no browser's cache helps.

const context = new OffscreenCanvas(1920, 1080).getContext("2d", { willReadFrequently: true });
context.drawImage(
  await createImageBitmap(await (await fetch("sample.jpg")).blob()),
  0,
  0,
  1920,
  1080,
);
export const imageData = (width, height) => context.getImageData(0, 0, width, height);

const download = async (name) => new Uint8Array(await (await fetch(name)).arrayBuffer());
const files = {};
for (const name of ["I420", "NV12", "photo.jpg", "turned.jpg", "deep.png"])
  files[name] = await download(name);

const canvas = new OffscreenCanvas(1920, 1080);
const frameOf = (format) => () =>
  new VideoFrame(files[format], { format, codedWidth: 1920, codedHeight: 1080, timestamp: 0 });
const blobOf = (name) => () => new Blob([files[name]]);
const MAKERS = {
  I420: frameOf("I420"),
  NV12: frameOf("NV12"),
  canvas() {
    canvas.getContext("2d").drawImage(context.canvas, 0, 0);
    canvas.getContext("2d").getImageData(0, 0, 1, 1); // so that the drawing is done by now
    return canvas;
  },
  photo: blobOf("photo.jpg"),
  turned: blobOf("turned.jpg"),
  deep: blobOf("deep.png"),
};

export const input = {
  source: undefined,
  renew(kind) {
    this.source?.close?.();
    this.source = MAKERS[kind]?.();
  },
};
