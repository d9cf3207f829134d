// Fills the page's <header> with the way home and the way to the manual.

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
nav.append(link("./", "Apps"), link("manual/README.html", "Manual"));
document.querySelector("header")?.append(home, nav);
