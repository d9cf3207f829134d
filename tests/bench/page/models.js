import { live, PythonWorker } from "./pixlift/client.js";

const wanted = { width: 1280, height: 720, frameRate: 30 };

globalThis.measure = async () => {
  const python = await PythonWorker.start({ script: "models.py" });
  const found = await python.call("times");
  const srcObject = await navigator.mediaDevices.getUserMedia({ video: wanted });
  const video = Object.assign(document.createElement("video"), { srcObject, muted: true });
  await video.play();
  const canvas = document.body.appendChild(document.createElement("canvas"));
  return {
    ...found,
    ...(await python.call("preview", [live(video), canvas], { transfer: [canvas] })),
  };
};
