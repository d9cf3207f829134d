// Types for the files that pages import from pixlift/, which exists only in a built site.
declare module "*/pixlift/client.js" {
  export * from "pixlift-client";
}
declare module "*/pixlift/pyodide/pyodide.mjs" {
  export * from "pyodide";
}
