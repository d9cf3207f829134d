// Runs a model in onnxruntime-web. browser_runtime.py gives the job on the standard input, and
// each tensor is a file in the working directory.
/** @typedef {{ file: string, type: "float32" | "int64", dims: number[] }} StoredTensor */

const { process } = Object(globalThis);
// @ts-expect-error: the project has no types for Node.js
const { readFileSync, writeFileSync } = await import("node:fs");

/** @param {string} path */
const read = (path) => new Uint8Array(readFileSync(path));

try {
  /** @type {{ module: string, wasm: string, files: { name: string, path: string }[], runs: Record<string, StoredTensor>[] }} */
  const job = JSON.parse(readFileSync(0, "utf-8"));
  const ort = await import(job.module);
  Object.assign(ort.env.wasm, { wasmBinary: read(job.wasm), numThreads: 1 });
  const [graph, ...weights] = job.files.map(({ name, path }) => ({ path: name, data: read(path) }));
  const options = { externalData: weights, logSeverityLevel: 4 };
  const session = await ort.InferenceSession.create(graph.data, options);
  const results = [];
  for (const [number, inputs] of job.runs.entries()) {
    const feeds = Object.entries(inputs).map(([name, { file, type, dims }]) => {
      const values = new (type === "int64" ? BigInt64Array : Float32Array)(read(file).buffer);
      return [name, new ort.Tensor(type, values, dims)];
    });
    const outputs = Object.entries(await session.run(Object.fromEntries(feeds)));
    const stored = outputs.map(([name, { data, dims }]) => {
      const file = `${number}-${name}`;
      writeFileSync(file, data);
      return [name, { file, dims }];
    });
    results.push(Object.fromEntries(stored));
  }
  writeFileSync("outputs.json", JSON.stringify(results));
} catch (error) {
  // Left uncaught, it would print the line that threw, which is all of the runtime.
  console.error(String(error));
  process.exit(1);
}
