// All that pixlift/host/webgpu/ calls. It is loaded once a model runs on WebGPU.
export { Model } from "./model.js";
export { shown, write } from "./pictures.js";
export { prepare } from "./prepare.js";
export { findAnchors, findLabels } from "./reduce.js";
export { call } from "./reports.js";
