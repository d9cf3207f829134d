// A video file, read and rewritten by Python in a worker, by a bare decoder, and by Mediabunny.
import { PythonWorker } from "./pixlift/client.js";

const site = await (await fetch("pixlift/site.json")).json();
const library = await import(`./pixlift/${site.video}`);
const { Input, BlobSource, EncodedPacketSink, MP4 } = library;
const python = await PythonWorker.start({ script: "app.py" });
const file = await (await fetch("clip.mp4")).blob();

const input = new Input({ source: new BlobSource(file), formats: [MP4] });
const track = await input.getPrimaryVideoTrack();
const config = await track.getDecoderConfig();
const chunks = [];
for await (const packet of new EncodedPacketSink(track).packets()) {
  chunks.push(packet.toEncodedVideoChunk());
}

/** With `bytes`, each frame is also copied there, which is the least that any reader must do. */
async function decode(bytes) {
  const copies = [];
  const decoder = new VideoDecoder({
    output: (frame) =>
      copies.push(bytes ? frame.copyTo(bytes).then(() => frame.close()) : frame.close()),
    error: reportError,
  });
  decoder.configure(config);
  for (const chunk of chunks) decoder.decode(chunk);
  await decoder.flush();
  await Promise.all(copies);
  decoder.close();
  return copies.length;
}

/** To H.264, at the bit rate that write_video takes by default. */
async function convert() {
  const { Conversion, Output, Mp4OutputFormat, BufferTarget, Quality } = library;
  let count = 0;
  const process = (sample) => {
    count++;
    return sample;
  };
  const quality = new Quality({ bitrate: 16_294_400 });
  const conversion = await Conversion.init({
    input: new Input({ source: new BlobSource(file), formats: [MP4] }),
    output: new Output({ format: new Mp4OutputFormat(), target: new BufferTarget() }),
    video: { codec: "avc", quality, forceTranscode: true, process },
  });
  await conversion.execute();
  return count;
}

const bytes = new Uint8Array(1920 * 1088 * 4);
const readers = {
  bare: () => decode(),
  copied: () => decode(bytes),
  ours: () => python.call("count_frames", [file]),
  converted: convert,
  rewritten: () => python.call("rewrite", [file]),
};

globalThis.rates = async (frames) => {
  const found = {};
  for (const [name, read] of Object.entries(readers)) {
    const start = performance.now();
    const count = await read();
    if (count !== frames) throw new Error(`${name} gave ${count} frames`);
    found[name] = (1000 * count) / (performance.now() - start);
  }
  return found;
};
