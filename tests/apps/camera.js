// Imported ahead of a sample: its camera shows what `film` was last given, and its log is kept.
const canvas = Object.assign(document.createElement("canvas"), { width: 640, height: 480 });
const context = canvas.getContext("2d");
const logged = [];
const streams = [];

async function film(name) {
  context.drawImage(await createImageBitmap(await (await fetch(name)).blob()), 0, 0);
}

await film("scene0.png");
// A canvas gives a frame only when it is drawn on.
setInterval(() => context.drawImage(canvas, 0, 0), 100);
// On the prototype, since WebKit forgets what is set on a `mediaDevices` that nothing holds.
MediaDevices.prototype.getUserMedia = async () => {
  streams.push(canvas.captureStream());
  return streams.at(-1);
};
console.log = (...values) => logged.push(values);
Object.assign(globalThis, { film, logged, streams });
