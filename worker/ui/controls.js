// A labelled control for each parameter, as pixlift/ui/inputs.py describes them.
import { acceptDrops, box, button, chooser, make } from "./dom.js";

/**
 * @typedef {object} Input
 * @property {string} label
 * @property {string} kind
 * @property {boolean} isOptional
 * @property {any} value
 * @property {{ min: number, max: number, step: number } | null} slider
 * @property {string[]} choices
 */

/**
 * @typedef {object} Control
 * @property {HTMLElement} element
 * @property {(value: any) => void} [show] for a value that may also be set from outside it
 */

/** @typedef {(input: Input, set: (value: any) => void) => Control} Maker undefined is no valid value */

let lastId = 0;

/** @param {string} label @param {HTMLElement} control @param {HTMLElement[]} beside */
function field(label, control, ...beside) {
  control.id = `control-${++lastId}`;
  return box("field", make("label", { htmlFor: control.id }, label), ...beside, control);
}

/** @type {Maker} */
function number({ label, kind, isOptional, value, slider }, set) {
  if (slider) {
    const range = make("input", { type: "range", ...slider, value: value ?? slider.min });
    const shown = make("span", { className: "value", ariaHidden: "true" }, String(value ?? "None"));
    range.oninput = () => {
      shown.textContent = range.value;
      set(range.valueAsNumber);
    };
    return { element: field(label, range, shown) };
  }
  const step = kind === "int" ? 1 : "any";
  const input = make("input", { type: "number", step, required: !isOptional, value: value ?? "" });
  input.oninput = () => {
    if (!input.validity.valid) set(undefined);
    else set(input.value ? input.valueAsNumber : null);
  };
  return { element: field(label, input) };
}

/** @type {Maker} */
function files({ label, kind }, set) {
  const multiple = kind === "files";
  const names = make("span", { className: "note" }, `or drop ${multiple ? "them" : "it"} here`);
  const take = (/** @type {File[]} */ chosen) => set(multiple ? chosen : chosen[0]);
  const element = box(
    "files row",
    chooser(`Choose ${label.toLowerCase()}`, { multiple }, take),
    names,
  );
  acceptDrops(element, take);
  const show = (/** @type {File | File[]} */ value) => {
    const chosen = [value].flat();
    names.textContent = chosen.length > 1 ? `${chosen.length} files` : chosen[0].name;
  };
  return { element, show };
}

/** @type {Record<string, Maker | undefined>} */
const MAKERS = {
  float: number,
  int: number,
  file: files,
  files,
  bool({ label, value }, set) {
    const input = make("input", { type: "checkbox", checked: value });
    input.onchange = () => set(input.checked);
    return { element: make("label", { className: "check" }, input, label) };
  },
  str({ label, value, isOptional }, set) {
    // An input would drop the line breaks of its default.
    const input = make(value?.includes("\n") ? "textarea" : "input", { value: value ?? "" });
    input.oninput = () => set(input.value || (isOptional ? null : ""));
    return { element: field(label, input) };
  },
  choice({ label, value, choices }, set) {
    const select = make("select", {}, ...choices.map((choice) => make("option", {}, choice)));
    select.selectedIndex = value;
    select.onchange = () => set(select.selectedIndex);
    return { element: field(label, select) };
  },
  click({ label }, set) {
    const [place, clear] = [
      make("output", { className: "note" }),
      button("Clear", () => set(null)),
    ];
    const show = (/** @type {number[] | null} */ point) => {
      place.textContent = point ? `x ${point[0]}, y ${point[1]}` : "Click the picture";
      clear.disabled = !point;
    };
    show(null);
    return { element: box("point", field(label, place), clear), show };
  },
};

export class Controls {
  #inputs;
  #controls;
  #onChange;

  /** @param {Input[]} inputs @param {(input: Input) => void} onChange */
  constructor(inputs, onChange) {
    this.#inputs = inputs;
    this.#onChange = onChange;
    /** As Python takes them. A Frame's place holds null. */
    this.values = inputs.map(({ value }) => value);
    this.#controls = inputs.map((input, at) =>
      MAKERS[input.kind]?.(input, (value) => this.set(at, value)),
    );
    this.element = box("controls", ...this.#controls.flatMap((control) => control?.element ?? []));
  }

  /** @param {number} at @param {any} value */
  set(at, value) {
    this.values[at] = value;
    this.#controls[at]?.show?.(value);
    this.#onChange(this.#inputs[at]);
  }

  /** What the visitor must do before the function can run, if anything. */
  get wanted() {
    for (const [at, { label, kind, isOptional }] of this.#inputs.entries()) {
      const value = this.values[at];
      if (value === undefined) return `${label} needs a ${kind === "int" ? "whole " : ""}number.`;
      if (!value && !isOptional && kind.startsWith("file")) {
        return `Choose ${label.toLowerCase()} to begin.`;
      }
    }
    return "";
  }
}
