import { PythonWorker } from "../../pixlift/client.js";

const [img, canvas] = [document.images[0], document.getElementsByTagName("canvas")[0]];
const [python] = await Promise.all([PythonWorker.start({ script: "app.py" }), img.decode()]);
await python.call("crop", [img, canvas], { transfer: [canvas] });
