// The page's four corners over the picture, to move by pointer, touch or keyboard.
import { arrowShift, followPointer } from "../dragging.js";
import { byId } from "../page.js";

const NAMES = ["Top left", "Top right", "Bottom right", "Bottom left"];
const KEY_STEP = 0.01;
const FINE_KEY_STEP = 0.001;

/** @param {number} fraction */
const inside = (fraction) => Math.min(Math.max(fraction, 0), 1);

/**
 * Where the page lies in one picture. The editor changes it in place.
 * @typedef {object} Outline
 * @property {number[][]} corners x and y as fractions of the picture, in the order of NAMES
 * @property {number} turns how many quarters the page is turned clockwise
 */

export class CornerEditor {
  /** @type {Outline} */
  outline = { corners: [], turns: 0 };
  #controls = NAMES.map((name, corner) => this.#make(name, corner));
  #onChange;

  /** @param {() => void} onChange called when the visitor has moved a corner */
  constructor(onChange) {
    this.#onChange = onChange;
  }

  /** @param {Outline} outline */
  edit(outline) {
    this.outline = outline;
    const { corners } = outline;
    corners.forEach(([x, y], corner) => {
      Object.assign(this.#controls[corner].style, { left: `${x * 100}%`, top: `${y * 100}%` });
    });
    const path = `M${corners.join(" ")}Z`;
    byId("outline").setAttribute("d", path);
    byId("shade").setAttribute("d", `M0,0H1V1H0Z${path}`);
    byId("corners").hidden = false;
  }

  turn() {
    this.outline.turns++;
    this.#onChange();
  }

  /** @param {string} name @param {number} corner */
  #make(name, corner) {
    const control = document.createElement("button");
    Object.assign(control, { className: "corner", tabIndex: 0 }); // or Safari would not focus it
    control.setAttribute("aria-label", `${name} corner`);
    control.setAttribute("aria-describedby", "hint");
    control.onkeydown = (event) => {
      const shift = arrowShift(event.key, event.shiftKey ? FINE_KEY_STEP : KEY_STEP);
      if (!shift) return;
      event.preventDefault();
      this.#move(corner, this.outline.corners[corner], shift);
    };
    control.onpointerdown = (press) => {
      const start = this.outline.corners[corner];
      if (!press.button) followPointer(control, press, (shift) => this.#move(corner, start, shift));
    };
    byId("corners").append(control);
    return control;
  }

  /** @param {number} corner @param {number[]} start @param {import("../dragging.js").Shift} shift */
  #move(corner, [x, y], { across, down }) {
    this.outline.corners = this.outline.corners.with(corner, [x + across, y + down].map(inside));
    this.edit(this.outline);
    this.#onChange();
  }
}
