// Fills the page's <header> with the way home and a link to each page of the gallery.

const PAGES = { scan: "Scan", detect: "Detect", read: "Read", classify: "Classify", crops: "Crop" };

/** @param {string} path from the gallery's root @param {(string | Node)[]} content */
function link(path, ...content) {
  const anchor = document.createElement("a");
  anchor.href = new URL(path, import.meta.url).href;
  anchor.append(...content);
  if (anchor.pathname === location.pathname.replace(/index\.html$/, "")) {
    anchor.setAttribute("aria-current", "page");
  }
  return anchor;
}

const lift = Object.assign(document.createElement("span"), { textContent: "lift" });
const home = Object.assign(link("./", "pix", lift), { className: "brand" });
const nav = document.createElement("nav");
nav.setAttribute("aria-label", "Gallery");
nav.append(...Object.entries(PAGES).map(([folder, name]) => link(`${folder}/`, name)));
document.querySelector("header")?.append(home, nav);
