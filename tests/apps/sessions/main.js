import { PythonWorker } from "./pixlift/client.js";

const steps = [];
const starting = PythonWorker.start({ script: "app.py", onProgress: (step) => steps.push(step) });
Object.assign(globalThis, { steps, starting });
