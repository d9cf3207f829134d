// Making elements. A string among the children is always text.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {object} [properties]
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @param {string} className @param {(Node | string)[]} children */
export const box = (className, ...children) => make("div", { className }, ...children);

/** @param {string} text @param {() => unknown} onclick @param {object} [properties] */
export const button = (text, onclick, properties) =>
  make("button", { type: "button", onclick, ...properties }, text);

/** A screen reader would say a live region's text again. @param {Node} node @param {string} text */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/**
 * A file input that looks like a button.
 * @param {string} text
 * @param {object} properties the input's
 * @param {(files: File[]) => void} take
 */
export function chooser(text, properties, take) {
  const input = make("input", { type: "file", className: "unseen", ...properties });
  input.onchange = () => {
    if (input.files?.length) take([...input.files]);
    input.value = ""; // so that the same file can be chosen again
  };
  return make("label", { className: "button primary" }, text, input);
}

/** @param {HTMLElement} target @param {(files: File[]) => void} take */
export function acceptDrops(target, take) {
  target.addEventListener("drop", (event) => {
    if (!event.dataTransfer?.files.length || event.defaultPrevented) return;
    event.preventDefault();
    take([...event.dataTransfer.files]);
  });
}

/**
 * The canvas takes the bitmap over, with no copy.
 * @param {HTMLCanvasElement} canvas
 * @param {ImageBitmap | null} picture null frees the canvas's memory
 */
export function paint(canvas, picture) {
  const { width = 0, height = 0 } = picture ?? {};
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  canvas.getContext("bitmaprenderer")?.transferFromImageBitmap(picture);
  return canvas;
}

// Long enough for any browser to have begun to save it.
const SAVING_MS = 10_000;

/** @param {HTMLCanvasElement} canvas @param {() => string} name without its suffix */
export const saveButton = (canvas, name) =>
  button("Save picture", () =>
    canvas.toBlob((blob) => {
      if (!blob) return;
      const href = URL.createObjectURL(blob);
      make("a", { href, download: `${name()}.png` }).click();
      setTimeout(() => URL.revokeObjectURL(href), SAVING_MS);
    }),
  );
