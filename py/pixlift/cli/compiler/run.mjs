// Runs the Python script that it is given, in a folder that holds both, a Pyodide and sources.zip.
// @ts-expect-error: only that folder has it
import { loadPyodide } from "./pyodide.mjs";

const { process } = Object(globalThis);

try {
  /** @type {import("pyodide").PyodideAPI} */
  const pyodide = await loadPyodide();
  pyodide.mountNodeFS("/work", ".");
  pyodide.pyimport("runpy").run_path.callKwargs(`/work/${process.argv[2]}`, { run_name: "__main__" });
} catch (error) {
  // Left uncaught, it would print the line that threw, which is all of Pyodide.
  console.error(String(error));
  process.exit(1);
}
