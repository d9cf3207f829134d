// Puts the Python that a page runs on show, in its #code.
import { byId, download, showError } from "./page.js";

const KEYWORDS =
  "and|as|async|await|class|def|elif|else|for|from|if|import|in|is|not|or|raise|return";
/** Each group's name is its class in style.css. The last takes whatever the others do not. */
const TOKEN = new RegExp(
  [
    '(?<comment>#.*|"""[^]*?""")',
    '(?<string>"[^"\\n]*")',
    "(?<ours>pixlift(?:\\.\\w+)+)",
    `(?<keyword>(?:${KEYWORDS})\\b)`,
    "\\w+|[^]",
  ].join("|"),
  "g",
);

/** @param {RegExpExecArray} token */
function coloured({ 0: textContent, groups = {} }) {
  const className = Object.keys(groups).find((name) => groups[name]);
  if (!className) return textContent;
  return Object.assign(document.createElement("span"), { className, textContent });
}

/** @param {string} script a file beside the page */
export async function showPython(script) {
  try {
    const code = await (await download(script)).text();
    byId("code").replaceChildren(...[...code.matchAll(TOKEN)].map(coloured));
    byId("code").normalize();
    byId("code").parentElement?.setAttribute("tabindex", "0"); // so that keys can scroll it
  } catch (error) {
    showError(error);
  }
}
