// Reloads a generated page when its app is saved. `pixlift serve` adds it, and no built site has it.
// It polls, as a request that stayed open in each tab would use up a browser's six connections.
{
  const { src, dataset } = Object(document.currentScript);
  const url = new URL("version", src);
  let known = dataset.version;

  const check = async () => {
    try {
      // A hidden tab waits until it is shown, so that a save does not start Python in every tab.
      const response = document.hidden ? undefined : await fetch(url, { cache: "no-store" });
      const version = response?.ok ? await response.text() : known;
      if (version !== known) location.reload();
      known = version;
    } catch {
      // The server has stopped, and may start again.
    }
    setTimeout(check, 500);
  };
  check();
}
