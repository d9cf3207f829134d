// Runs the main.js beside the page, and shows any error that nothing else catches.

/** @param {unknown} cause */
function show(cause) {
  const [error, status] = ["error", "status"].map((id) => document.getElementById(id));
  if (!error?.hidden) return; // what is shown already came first, and is the likelier cause
  error.textContent = String(Object(cause).message ?? cause);
  error.hidden = false;
  status?.replaceChildren("Stopped");
}

addEventListener("error", ({ error, message }) => show(error ?? message));
addEventListener("unhandledrejection", ({ reason }) => show(reason));
// With a script tag for main.js, WebKit would tell no one of an error that follows an await.
import(new URL("main.js", location.href).href).catch((error) => {
  console.error(error);
  show(error);
});
