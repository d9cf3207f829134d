// Runs the main.js beside the page, and shows any error that nothing else catches. It is no module,
// as a page that was opened from disk can load none.
{
  const [error, status] = ["error", "status"].map((id) => document.getElementById(id));
  const show = (/** @type {unknown} */ cause) => {
    if (!error?.hidden) return; // what is shown already came first, and is the likelier cause
    error.textContent = String(Object(cause).traceback ?? Object(cause).message ?? cause);
    error.hidden = false;
    status?.replaceChildren("Stopped");
  };

  addEventListener("error", ({ error, message }) => show(error ?? message));
  addEventListener("unhandledrejection", ({ reason }) => show(reason));
  if (location.protocol === "file:") {
    show(
      "The gallery needs a web server, as a browser does not run it from disk. " +
        "Run ./build.sh demo in the repository, or put the built site on any static host.",
    );
  } else if (status) {
    // Only the front page has no status, and no main.js. With a script tag for main.js, WebKit
    // would tell no one of an error that follows an await.
    import(new URL("main.js", location.href).href).catch((cause) => {
      console.error(cause);
      show(cause);
    });
  }
}
