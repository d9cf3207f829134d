import { loadPyodide } from "../../pixlift/pyodide/pyodide.mjs";

const pyodide = await loadPyodide({ packages: ["pixlift"] });
await pyodide.runPythonAsync(`
from js import document
import pixlift

pixels = await pixlift.from_pixels_async(document.querySelector("img"))
crops = pixlift.crop_and_resize(pixels, [[0.03, 0.27, 0.7, 0.72]], crop_size=(224, 224))
pixlift.draw(crops[0], document.querySelector("canvas"), max_value=255)
`);
