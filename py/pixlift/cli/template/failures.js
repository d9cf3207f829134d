// Shows what nothing else catches. It is no module, so it runs even if main.js cannot be loaded.
{
  /** @param {unknown} cause */
  const show = (cause) =>
    document.getElementById("status")?.replaceChildren(Object(cause).traceback ?? String(cause));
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
