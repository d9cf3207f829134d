import { showPython } from "../../code.js";
import { report, reportRunning } from "../../page.js";
// Pyodide's loadPyodide({ packages: ["pixlift"] }), which also rejects if a download fails.
import { loadPython } from "../../python.js";

showPython("main.js");
reportRunning("Loading Python");
const pyodide = await loadPython();
reportRunning("Running Python");
await pyodide.runPythonAsync(`
from js import document
import pixlift

pixels = await pixlift.from_pixels_async(document.querySelector("img"))
crops = pixlift.crop_and_resize(pixels, [[0.03, 0.27, 0.7, 0.72]], crop_size=(224, 224))
pixlift.draw(crops[0], document.querySelector("canvas"), max_value=255)
`);
report("Python cropped the photo, on the page");
