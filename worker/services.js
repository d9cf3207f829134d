// What Python can ask of the site, as the module `pixlift_site`. pixlift/host/browser/site.py reads it.
import { importModule } from "./entries/current.js";
import { Downloads } from "./progress.js";
import * as video from "./video.js";

/** @import { Site } from "./entries/current.js" */

export const downloads = new Downloads();

/** @param {Site} site */
export function servicesOf(site) {
  return {
    /** @param {keyof Site} role */
    urlOf: (role) => site[role],
    importModule,
    video,
    reportDownload: downloads.report.bind(downloads),
  };
}
