// The parts of a result, as pixlift/ui/views.py describes them.
import { box, make, paint, saveButton } from "./dom.js";

/** @typedef {{ kind: string } & Record<string, any>} Part */

/** @param {number} bytes */
function size(bytes) {
  if (bytes < 1000) return `${bytes} bytes`;
  return bytes < 1e6 ? `${Math.round(bytes / 1e3)} KB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** @param {Part} part */
function bars({ labels, scores }) {
  // A regression's numbers are no shares.
  const areShares = scores.every((/** @type {number} */ score) => score >= 0 && score <= 1);
  const longest = areShares ? 1 : Math.max(...scores.map(Math.abs));
  const rows = labels.map((/** @type {string} */ label, /** @type {number} */ i) => {
    const score = areShares ? `${(100 * scores[i]).toFixed(1)}%` : scores[i].toPrecision(4);
    const bar = box("bar");
    bar.style.setProperty("--share", String(Math.abs(scores[i]) / longest));
    return make("li", {}, make("span", {}, label), make("span", {}, score), bar);
  });
  return make("ol", { className: "bars" }, ...rows);
}

/** A dict has no columns, and its keys head its rows. @param {Part} part */
function table({ columns, rows, count }) {
  if (!count) return make("p", { className: "note" }, "Nothing was found.");
  const element = make("table");
  if (count > rows.length) {
    element.createCaption().append(`The first ${rows.length} of ${count} rows`);
  }
  const heading = (/** @type {string} */ text) => make("th", { scope: "col" }, text);
  if (columns) element.createTHead().append(make("tr", {}, ...columns.map(heading)));
  const cell = (/** @type {string} */ text, /** @type {number} */ i) =>
    columns || i ? make("td", {}, text) : make("th", { scope: "row" }, text);
  const body = element.createTBody();
  for (const row of rows) body.append(make("tr", {}, ...row.map(cell)));
  return make("div", { className: "table", tabIndex: 0 }, element);
}

/** A place that shows one result at a time. */
export class Results {
  /** @type {string[]} */
  #urls = [];
  #fileName;
  #onClick;

  /**
   * @param {string} className
   * @param {() => string} fileName for what is saved, without its suffix
   * @param {(gallery: number, index: number) => void} [onClick]
   */
  constructor(className, fileName, onClick) {
    this.element = box(className);
    this.#fileName = fileName;
    this.#onClick = onClick;
  }

  /** @param {Part[]} parts */
  show(parts) {
    for (const video of this.element.querySelectorAll("video")) {
      video.removeAttribute("src");
      video.load(); // which frees its decoder now
    }
    for (const canvas of this.element.querySelectorAll("canvas")) paint(canvas, null);
    for (const url of this.#urls.splice(0)) URL.revokeObjectURL(url);
    this.element.replaceChildren(...parts.map((part) => this.#elementOf(part)));
  }

  /** @param {Part} part */
  #elementOf(part) {
    switch (part.kind) {
      case "bars":
        return bars(part);
      case "table":
        return table(part);
      case "picture": {
        const canvas = make("canvas", { role: "img", ariaLabel: "A picture of the result" });
        return make("figure", {}, paint(canvas, part.picture), saveButton(canvas, this.#fileName));
      }
      case "download":
        // With no type of its own, a browser would guess one, and might show it as a page.
        return this.#link(new Blob([part.data], { type: "application/octet-stream" }), part.name);
      case "video":
        return this.#player(part);
      case "gallery":
        return this.#gallery(part);
      default:
        return make("p", { className: "text" }, part.text);
    }
  }

  /** @param {Blob} blob */
  #urlOf(blob) {
    const url = URL.createObjectURL(blob);
    this.#urls.push(url);
    return url;
  }

  /** @param {Blob} blob @param {string} name @param {string[]} notes */
  #link(blob, name, ...notes) {
    const properties = { className: "button primary", href: this.#urlOf(blob), download: name };
    const note = make("span", { className: "note" }, [size(blob.size), ...notes].join(", "));
    return box("row", make("a", properties, `Download ${name}`), note);
  }

  /** @param {Part} part */
  #player({ file, codec }) {
    const name = `${this.#fileName()}.${file.name.split(".").at(-1)}`;
    const video = make("video", { controls: true, playsInline: true, src: this.#urlOf(file) });
    const link = this.#link(file, name, codec);
    return make("figure", { className: "player" }, video, link);
  }

  /** @param {Part} part */
  #gallery({ images, captions, id }) {
    const list = make("ul", { className: "gallery" });
    for (const [index, image] of images.entries()) {
      const name = captions ? "" : (image.name ?? `Picture ${index + 1}`);
      const src = image instanceof Blob ? this.#urlOf(image) : image;
      const thumbnail =
        typeof src === "string"
          ? make("img", { alt: name, loading: "lazy", decoding: "async", draggable: false, src })
          : paint(make("canvas", name ? { role: "img", ariaLabel: name } : {}), image);
      const onclick = () => {
        list.querySelector("[aria-current]")?.removeAttribute("aria-current");
        item.ariaCurrent = "true";
        this.#onClick?.(id, index);
      };
      const item = id ? make("button", { type: "button", onclick }) : make("div");
      item.append(thumbnail, captions ? make("span", {}, captions[index]) : "");
      list.append(make("li", {}, item));
    }
    return list;
  }
}
