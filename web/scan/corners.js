// The page's four corners over the picture, to move by pointer, touch or keyboard.
import { arrowShift, followPointer } from "../dragging.js";
import { byId } from "../page.js";

const NAMES = ["Top left", "Top right", "Bottom right", "Bottom left"];
const KEY_STEP = 0.01;
const FINE_KEY_STEP = 0.001;

/** @param {number} fraction */
const inside = (fraction) => Math.min(Math.max(fraction, 0), 1);

export class CornerEditor {
  /** @type {number[][]} x and y as fractions of the picture, in the order of NAMES */
  corners = [];
  #controls = NAMES.map((name, corner) => this.#make(name, corner));
  #onChange;

  /** @param {() => void} onChange called when the visitor has moved a corner */
  constructor(onChange) {
    this.#onChange = onChange;
  }

  /** @param {number[][]} corners */
  place(corners) {
    this.corners = corners;
    corners.forEach(([x, y], corner) => {
      Object.assign(this.#controls[corner].style, { left: `${x * 100}%`, top: `${y * 100}%` });
    });
    const outline = `M${corners.join(" ")}Z`;
    byId("outline").setAttribute("d", outline);
    byId("shade").setAttribute("d", `M0,0H1V1H0Z${outline}`);
    byId("corners").hidden = false;
  }

  /** Turns the page a quarter clockwise, by making its bottom left corner its top left. */
  turn() {
    this.place(this.corners.map((_, corner) => this.corners[(corner + 3) % 4]));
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
      this.#move(corner, this.corners[corner], shift);
    };
    control.onpointerdown = (press) => {
      const start = this.corners[corner];
      if (!press.button) followPointer(control, press, (shift) => this.#move(corner, start, shift));
    };
    byId("corners").append(control);
    return control;
  }

  /** @param {number} corner @param {number[]} start @param {import("../dragging.js").Shift} shift */
  #move(corner, [x, y], { across, down }) {
    this.place(this.corners.with(corner, [x + across, y + down].map(inside)));
    this.#onChange();
  }
}
