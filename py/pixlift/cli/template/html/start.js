// Runs main.js, and shows any error that nothing else catches. It is no module, as a page that was
// opened from disk can load none.
{
  const status = document.getElementById("status");
  const shown = document.createElement("div");
  // The error stays above whatever main.js says next, until the visitor does something.
  const keeper = new MutationObserver(() => shown.isConnected || status?.prepend(shown));
  for (const type of ["click", "change"]) addEventListener(type, () => keeper.disconnect(), true);

  const show = (/** @type {unknown} */ error) => {
    if (!status) return;
    shown.textContent = Object(error).traceback ?? String(error);
    status.replaceChildren(shown);
    keeper.observe(status, { childList: true });
  };

  addEventListener("error", ({ error, message }) => show(error ?? message));
  addEventListener("unhandledrejection", ({ reason }) => show(reason));
  if (location.protocol === "file:") {
    show(
      "This page needs a web server, as a browser does not run it from disk. " +
        "Run `pixlift serve` on the app's folder, or put the built site on any static host.",
    );
  } else {
    // With a script tag for main.js, WebKit would tell no one of an error that follows an await.
    import("./main.js").catch((error) => {
      console.error(error);
      show(error);
    });
  }
}
