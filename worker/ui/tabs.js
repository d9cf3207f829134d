// The app's pages, of which one is shown. The address names it, so that a reload keeps it.
import { box, button, make } from "./dom.js";
import { Page } from "./page.js";

/** @import { PythonWorker } from "../client.js" */
/** @import { Description } from "./page.js" */
/** @import { Models } from "./status.js" */

export class Tabs {
  #described;
  #tabs;
  #at = 0;

  /** @param {PythonWorker} python @param {{ pages: Description[], models: Models[] }} app */
  constructor(python, { pages, models }) {
    this.#described = pages;
    this.pages = pages.map((description, index) => new Page(python, description, index));
    for (const page of this.pages) page.status.showModels(models);
    const hasTabs = pages.length > 1;
    if (!hasTabs) document.title = pages[0].title;
    this.#tabs = (hasTabs ? pages : []).map(({ title }, index) => {
      const tab = button(title, () => this.#choose(index), { role: "tab", id: `tab-${index}` });
      const panel = Object.assign(this.pages[index].element, {
        role: "tabpanel",
        id: `page-${index}`,
      });
      tab.setAttribute("aria-controls", panel.id);
      panel.setAttribute("aria-labelledby", tab.id);
      return tab;
    });
    const list = Object.assign(box("tabs", ...this.#tabs), { role: "tablist", hidden: !hasTabs });
    list.onkeydown = (event) => {
      const index = { ArrowLeft: this.#at - 1, ArrowRight: this.#at + 1, Home: 0, End: -1 }[
        event.key
      ];
      if (index === undefined || event.altKey || event.metaKey) return;
      event.preventDefault();
      this.#choose((index + pages.length) % pages.length);
      this.#tabs[this.#at].focus();
    };
    const header = make("header", {}, make("h1", {}, document.title), list);
    this.elements = [header, ...this.pages.map((page) => page.element)];
    const named = pages.findIndex(({ name }) => `#${encodeURI(name)}` === location.hash);
    this.#show(Math.max(named, 0));
  }

  get current() {
    return this.pages[this.#at];
  }

  /** @param {number} index */
  #choose(index) {
    if (index === this.#at) return;
    this.current.leave();
    history.replaceState(null, "", `#${this.#described[index].name}`);
    this.#show(index);
  }

  /** @param {number} index */
  #show(index) {
    this.#at = index;
    for (const [at, page] of this.pages.entries()) page.element.hidden = at !== index;
    for (const [at, tab] of this.#tabs.entries()) {
      Object.assign(tab, { ariaSelected: String(at === index), tabIndex: at === index ? 0 : -1 });
    }
    this.current.open();
  }
}
