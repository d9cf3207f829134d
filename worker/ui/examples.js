// The files that an app offers, so that a visitor needs none.
import { download } from "../download.js";
import { box, make } from "./dom.js";

/** @param {{ name: string, type?: string }} file */
export const isVideo = ({ name, type }) =>
  type?.startsWith("video/") || /\.(mp4|m4v|mov|webm|mkv)$/i.test(name);

/** @param {string} url */
function nameOf(url) {
  const last = /([^/]*)$/.exec(url.split(/[?#]/)[0])?.[1] ?? "";
  return new URLSearchParams(`=${last.replace(/[+&]/g, encodeURIComponent)}`).get("") || "example";
}

/** @param {string[]} urls */
export const fetchFiles = (urls) =>
  Promise.all(urls.map(async (url) => new File([await download(url)], nameOf(url))));

/** @param {string[][]} examples the files of each @param {(urls: string[]) => void} use */
export function exampleButtons(examples, use) {
  const buttons = examples.map((urls) => {
    const name = urls.length > 1 ? `${urls.length} files` : nameOf(urls[0]);
    const element = make("button", { type: "button", onclick: () => use(urls) }, name);
    if (/\.(jpe?g|png|webp|gif|avif)$/i.test(nameOf(urls[0]))) {
      const img = make("img", { alt: "", loading: "lazy", draggable: false, src: urls[0] });
      img.onerror = () => img.remove();
      element.prepend(img);
    }
    return element;
  });
  const label = make("span", { className: "note" }, "Examples");
  return Object.assign(box("examples row", label, ...buttons), { hidden: !buttons.length });
}
