// What Python can ask of the site, as the module `pixlift_site`. pixlift/browser/site.py reads it.
import { importModule } from "./entries/current.js";

/** @import { Site } from "./entries/current.js" */

/** @param {Site} site */
export function servicesOf(site) {
  return {
    /** @param {keyof Site} role */
    urlOf: (role) => site[role],
    importModule,
  };
}
