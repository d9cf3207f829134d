// `pixlift build` writes this file anew for each site.
export const hasOnnx = Boolean(false);
