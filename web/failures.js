// Shows what nothing else catches. It is no module, so it runs even if main.js cannot be loaded.
{
  /** @param {unknown} cause */
  const show = (cause) => {
    const [error, status] = ["error", "status"].map((id) => document.getElementById(id));
    if (!error?.hidden) return; // what is shown already came first, and is the likelier cause
    error.textContent = String(Object(cause).message ?? cause);
    error.hidden = false;
    status?.replaceChildren("Stopped");
  };
  /** @param {ErrorEvent} event */
  const onError = ({ target, error, message }) => {
    if (target instanceof HTMLScriptElement) show(`${target.src} or an import of it did not load`);
    else if (target === window) show(error ?? message);
  };
  addEventListener("error", onError, { capture: true }); // a script's error does not bubble
  addEventListener("unhandledrejection", ({ reason }) => show(reason));
  // WebKit tells only an importer that a module threw after an await. The module still runs once.
  const onLoad = (/** @type {Event} */ { target }) =>
    target instanceof HTMLScriptElement &&
    target.type === "module" &&
    import(target.src).catch(show);
  document.addEventListener("load", onLoad, { capture: true });
}
