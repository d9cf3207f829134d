// Boxes over the picture, to move and resize by pointer or keyboard.

export const COLOURS = ["#5eead4", "#fbbf24", "#f472b6", "#93c5fd"];
const SMALLEST = 0.04;
const KEY_STEP = 0.02;

/** @type {Record<string, number[]>} */
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

/**
 * @param {number[]} box y1, x1, y2, x2
 * @param {number[]} shift down and across
 * @param {boolean} resize
 */
function shifted(box, shift, resize) {
  const moved = [...box];
  shift.forEach((wanted, axis) => {
    const [start, end] = [box[axis], box[axis + 2]];
    const by = Math.min(Math.max(wanted, resize ? start + SMALLEST - end : -start), 1 - end);
    moved[axis + 2] += by;
    if (!resize) moved[axis] += by;
  });
  return moved;
}

/**
 * Adds a control for each of `boxes`, and keeps that array up to date.
 * @param {HTMLElement} stage
 * @param {number[][]} boxes
 * @param {() => void} onChange
 */
export function editBoxes(stage, boxes, onChange) {
  boxes.forEach((_, i) => {
    const control = Object.assign(document.createElement("button"), { className: "box" });
    const corner = control.appendChild(document.createElement("span"));
    control.setAttribute("aria-label", `Box ${i + 1}`);
    control.setAttribute("aria-describedby", "hint");
    control.style.setProperty("--colour", COLOURS[i]);

    /** @param {number[]} box */
    const place = (box) => {
      boxes[i] = box;
      const edges = [box[0], 1 - box[3], 1 - box[2], box[1]];
      control.style.inset = edges.map((edge) => `${edge * 100}%`).join(" ");
      onChange();
    };
    control.onkeydown = (event) => {
      const steps = ARROWS[event.key]?.map((step) => step * KEY_STEP);
      if (!steps) return;
      event.preventDefault();
      place(shifted(boxes[i], steps, event.shiftKey));
    };
    control.onpointerdown = (down) => {
      const [box, resize] = [boxes[i], down.target === corner];
      control.setPointerCapture(down.pointerId);
      control.onpointermove = ({ clientX, clientY }) => {
        const dy = (clientY - down.clientY) / stage.clientHeight;
        place(shifted(box, [dy, (clientX - down.clientX) / stage.clientWidth], resize));
      };
    };
    control.onlostpointercapture = () => {
      control.onpointermove = null;
    };
    place(boxes[i]);
    stage.append(control);
  });
}
