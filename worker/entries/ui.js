// A site's pixlift/ui.js, which starts a generated page as the site has it now: see current.js.
// It is no module, as a page that was opened from disk can load none.
{
  const root = new URL("./", Object(document.currentScript).src);

  const start = async () => {
    if (location.protocol === "file:") {
      throw new Error(
        "This page needs a web server, as a browser does not run it from disk. " +
          "Run `pixlift serve` on the app's folder, or put the built site on any static host.",
      );
    }
    const { importModule, readSite } = await import("./current.js");
    const { worker } = await readSite(root);
    // The browser may have kept the page from an earlier version of the site.
    const [link, style] = [
      Object(document.getElementById("pixlift-style")),
      `${worker}ui/style.css`,
    ];
    if (link.href !== style) link.href = style;
    await importModule(`${worker}ui/main.js`);
  };

  start().catch((error) => {
    Object(document.getElementById("stage")).textContent = error.message;
    document.querySelector("#loading progress")?.remove();
  });
}
