// Boxes over the picture, to add, move, resize and remove by pointer, touch or keyboard.
import { arrowShift, followPointer } from "../dragging.js";
import { byId } from "../page.js";

const COLOURS = ["#5eead4", "#fbbf24", "#f472b6", "#93c5fd", "#a3e635", "#c084fc", "#fb923c"];
const SMALLEST = 0.04;
const KEY_STEP = 0.02;

/**
 * @typedef {object} Box
 * @property {number[]} edges y1, x1, y2, x2
 * @property {number} number
 * @property {string} colour
 * @property {HTMLButtonElement} control
 */

/**
 * @param {number[]} edges y1, x1, y2, x2
 * @param {import("../dragging.js").Shift} shift
 * @param {boolean} resize
 */
function shifted(edges, { across, down }, resize) {
  const moved = [...edges];
  [down, across].forEach((wanted, axis) => {
    const [start, end] = [edges[axis], edges[axis + 2]];
    const by = Math.min(Math.max(wanted, resize ? start + SMALLEST - end : -start), 1 - end);
    moved[axis + 2] += by;
    if (!resize) moved[axis] += by;
  });
  return moved;
}

/** @param {Box} box */
const area = ({ edges: [y1, x1, y2, x2] }) => (y2 - y1) * (x2 - x1);

export class BoxEditor {
  /** @type {Box[]} */
  boxes = [];
  /** @type {Box | undefined} the one that "Remove box" removes */
  #selected;
  #made = 0;
  #onChange;

  /** @param {number[][]} first the edges of each box @param {() => void} onChange */
  constructor(first, onChange) {
    this.boxes = first.map((edges) => this.#make(edges));
    this.#select(this.boxes.at(-1));
    this.#layOut();
    this.#onChange = onChange;
    byId("add-box").onclick = () => this.#add();
    byId("remove-box").onclick = () => this.#selected && this.#remove(this.#selected);
  }

  #add() {
    // Each is a step further on, so that it does not hide the one before it.
    const [y, x] = [0.1 + (this.#made % 5) * 0.1, 0.1 + (this.#made % 7) * 0.08];
    const box = this.#make([y, x, y + 0.3, x + 0.3]);
    this.boxes.push(box);
    this.#select(box);
    box.control.focus();
    this.#changed();
  }

  /** @param {Box} box */
  #remove(box) {
    const at = this.boxes.indexOf(box);
    const hadFocus = document.activeElement === box.control;
    this.boxes.splice(at, 1);
    box.control.remove();
    this.#select(this.boxes[at] ?? this.boxes.at(-1));
    // The keyboard would lose its place on a control that is gone or disabled.
    if (hadFocus || !this.#selected) (this.#selected?.control ?? byId("add-box")).focus();
    this.#changed();
  }

  /** @param {Box | undefined} box */
  #select(box) {
    this.#selected?.control.removeAttribute("aria-current");
    this.#selected = box;
    box?.control.setAttribute("aria-current", "true");
    byId("remove-box").toggleAttribute("disabled", !box);
  }

  /** @param {number[]} edges @returns {Box} */
  #make(edges) {
    const number = ++this.#made;
    const colour = COLOURS[(number - 1) % COLOURS.length];
    const control = document.createElement("button");
    Object.assign(control, { className: "box", tabIndex: 0 }); // or Safari would not focus it
    control.append(document.createElement("span"));
    control.setAttribute("aria-label", `Box ${number}`);
    control.setAttribute("aria-describedby", "hint");
    control.style.setProperty("--colour", colour);
    const box = { edges, number, colour, control };
    control.onfocus = () => this.#select(box);
    control.onkeydown = (event) => this.#press(box, event);
    control.onpointerdown = (event) => this.#drag(box, event);
    byId("stage").append(control);
    return box;
  }

  /** @param {Box} box @param {KeyboardEvent} event */
  #press(box, event) {
    const shift = arrowShift(event.key, KEY_STEP);
    if (shift) this.#move(box, shifted(box.edges, shift, event.shiftKey));
    else if (["Delete", "Backspace"].includes(event.key)) this.#remove(box);
    else return;
    event.preventDefault();
  }

  /** @param {Box} box @param {PointerEvent} down */
  #drag(box, down) {
    if (down.button) return;
    const { control, edges } = box;
    const resize = down.target !== control;
    this.#select(box);
    followPointer(control, down, (shift) => this.#move(box, shifted(edges, shift, resize)));
  }

  /** @param {Box} box @param {number[]} edges */
  #move(box, edges) {
    box.edges = edges;
    this.#changed();
  }

  #changed() {
    this.#layOut();
    this.#onChange();
  }

  /** A smaller box lies over a larger one, so that both can be grasped. */
  #layOut() {
    const largestFirst = [...this.boxes].sort((a, b) => area(b) - area(a));
    largestFirst.forEach(({ control, edges: [y1, x1, y2, x2] }, layer) => {
      control.style.inset = [y1, 1 - x2, 1 - y2, x1].map((edge) => `${edge * 100}%`).join(" ");
      control.style.setProperty("--layer", String(layer));
    });
  }
}
