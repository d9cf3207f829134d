import { PythonWorker } from "../../pixlift/client.js";

const canvas = document.getElementsByTagName("canvas")[0];
const camera = await navigator.mediaDevices.getUserMedia({ video: true });
const python = await PythonWorker.start({ script: "app.py" });
await python.call("invert", [camera, canvas], { transfer: [canvas] });
