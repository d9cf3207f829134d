import { PythonWorker } from "./pixlift/client.js";

globalThis.starting = PythonWorker.start({ script: "app.py" });
