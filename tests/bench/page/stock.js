// From navigation until stock Pyodide has imported NumPy, which it downloads while it starts.
import { loadPyodide } from "./stock/pyodide.mjs";

const wheel = new URL(`stock/${location.search.slice(1)}`, location.href).href;
const pyodide = await loadPyodide({ packages: [wheel] });
pyodide.runPython("import numpy");
globalThis.finished = performance.now();
