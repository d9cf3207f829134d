// Runs bytecode.py in Pyodide. The working directory holds both of them, and sources.zip.
// @ts-expect-error: only that folder has it
import { loadPyodide } from "./pyodide.mjs";

try {
  /** @type {import("pyodide").PyodideAPI} */
  const pyodide = await loadPyodide();
  pyodide.mountNodeFS("/work", ".");
  pyodide.FS.chdir("/work");
  pyodide.pyimport("runpy").run_path.callKwargs("bytecode.py", { run_name: "__main__" });
} catch (error) {
  // Left uncaught, it would print the line that threw, which is all of Pyodide.
  console.error(String(error));
  Object(globalThis).process.exit(1);
}
