// How far a pointer or an arrow key moves a control, in fractions of the stage.
import { byId } from "./page.js";

/** @typedef {{ across: number, down: number }} Shift */

/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @param {string} key @param {number} step @returns {Shift | undefined} */
export function arrowShift(key, step) {
  if (!(key in ARROWS)) return;
  const [across, down] = ARROWS[key];
  return { across: across * step, down: down * step };
}

/**
 * Tells `onMove` how far the pointer is from where it was pressed, until it lets go.
 * @param {HTMLElement} control @param {PointerEvent} press @param {(shift: Shift) => void} onMove
 */
export function followPointer(control, press, onMove) {
  const { clientWidth, clientHeight } = byId("stage");
  control.setPointerCapture(press.pointerId);
  control.onpointermove = ({ pointerId, clientX, clientY }) => {
    if (pointerId !== press.pointerId) return; // a second finger
    onMove({
      across: (clientX - press.clientX) / clientWidth,
      down: (clientY - press.clientY) / clientHeight,
    });
  };
  control.onlostpointercapture = () => {
    control.onpointermove = null;
  };
}
