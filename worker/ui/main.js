// A generated page: it starts Python, and shows the pages that app.py declares.
import { PythonWorker } from "../client.js";

await PythonWorker.start({ script: "app.py" });
