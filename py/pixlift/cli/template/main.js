import { PythonError, PythonWorker } from "./pixlift/client.js";

const picture = /** @type {HTMLCanvasElement} */ (document.getElementById("picture"));
const photo = /** @type {HTMLInputElement} */ (document.getElementById("photo"));
const crops = /** @type {HTMLCanvasElement} */ (document.getElementById("crops"));
const status = /** @type {HTMLElement} */ (document.getElementById("status"));
const context = /** @type {CanvasRenderingContext2D} */ (picture.getContext("2d"));

const starting = PythonWorker.start({
  script: "app.py",
  onProgress: ({ message }) => status.replaceChildren(message),
});

/** @param {File} [file] */
async function crop(file) {
  try {
    if (file) {
      const bitmap = await createImageBitmap(file);
      Object.assign(picture, { width: bitmap.width, height: bitmap.height });
      context.drawImage(bitmap, 0, 0);
      bitmap.close();
    }
    const python = await starting;
    // Python gets a snapshot of `picture`. It can draw on `crops`, which is transferred.
    status.textContent = await python.call("crop", [picture, crops], { transfer: [crops] });
  } catch (error) {
    status.textContent = error instanceof PythonError ? error.traceback : String(error);
  }
}

for (let ring = 12; ring > 0; ring--) {
  context.fillStyle = `hsl(${ring * 30} 75% 60%)`;
  context.beginPath();
  context.arc(320, 180, ring * 32, 0, 2 * Math.PI);
  context.fill();
}
photo.onchange = () => crop(photo.files?.[0]);
crop();
