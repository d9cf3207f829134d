// The panel of crops, and of the time that each step took.
import { byId } from "../page.js";

/** @import { Box } from "./boxes.js" */

/** A canvas for each box. Each place has its own, since one given to a worker never comes back. */
export class Canvases {
  /** @type {WeakMap<Box, HTMLCanvasElement>} */
  #made = new WeakMap();
  #size;

  /** They start empty, since WebKit may crash if one is read before a worker has drawn on it. */
  constructor(size = 0) {
    this.#size = size;
  }

  /** @param {Box[]} boxes */
  of(boxes) {
    return boxes.map((box) => this.#made.get(box) ?? this.#make(box));
  }

  /** @param {Box} box */
  #make(box) {
    const canvas = document.createElement("canvas");
    canvas.width = canvas.height = this.#size;
    canvas.setAttribute("aria-label", `Crop ${box.number}`);
    canvas.style.setProperty("--colour", box.colour);
    this.#made.set(box, canvas);
    return canvas;
  }
}

// The page cannot wipe a worker's canvas, so these stand in for it.
const blanks = new Canvases(224);

/** @param {HTMLCanvasElement[]} canvases @param {number[]} seconds */
export function showCrops(canvases, seconds) {
  const panel = byId("crops");
  const isShown = canvases.length === panel.children.length && canvases.every((c) => c.isConnected);
  if (!isShown) panel.replaceChildren(...canvases);
  // More boxes make smaller crops, and not a longer page.
  panel.style.setProperty("--square", String(Math.ceil(Math.sqrt(canvases.length))));
  panel.style.setProperty("--two-rows", String(Math.ceil(canvases.length / 2)));
  document.querySelectorAll("#times dd").forEach((cell, i) => {
    cell.textContent = i in seconds ? `${(seconds[i] * 1000).toFixed(1)} ms` : "–";
  });
}

/** @param {Box[]} boxes */
export function clearCrops(boxes) {
  showCrops(blanks.of(boxes), []);
}
