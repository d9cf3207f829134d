import { cameraFrame, importPython } from "./common.js";

const python = await importPython("overlays");
globalThis.measure = (rounds) => python.measure(cameraFrame, rounds);
