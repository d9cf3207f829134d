// Runs main.js, and shows any error that nothing else catches.

/** @param {unknown} error */
function show(error) {
  document.getElementById("status")?.replaceChildren(Object(error).traceback ?? String(error));
}

addEventListener("error", ({ error, message }) => show(error ?? message));
addEventListener("unhandledrejection", ({ reason }) => show(reason));
// With a script tag for main.js, WebKit would tell no one of an error that follows an await.
import("./main.js").catch((error) => {
  console.error(error);
  show(error);
});
