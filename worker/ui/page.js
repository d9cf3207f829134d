// One function's page: it runs the function on what the visitor chose. pixlift/ui/calls.py answers.
import { Camera } from "./camera.js";
import { Controls } from "./controls.js";
import { box, chooser, make } from "./dom.js";
import { exampleButtons, fetchFiles, isVideo } from "./examples.js";
import { Failure } from "./failures.js";
import { Latest } from "./latest.js";
import { Results } from "./results.js";
import { Stage } from "./stage.js";
import { Status } from "./status.js";

/** @import { PythonWorker } from "../client.js" */
/** @import { Input } from "./controls.js" */
/** @import { Part } from "./results.js" */
/** @import { Models } from "./status.js" */

/** @typedef {{ name: string, title: string, paragraphs: string[], inputs: Input[], examples: string[] }} Description */
/** @typedef {{ picture: ImageBitmap | null, parts: Part[], models: Models[], done?: number, total?: number }} Update */
/** @typedef {{ file: File, isOpen?: boolean, finished?: Part }} Chosen a photo, or a video and the last one made of it */

const PATIENCE_MS = 200;
const CANCELLING_MS = 500;
const RETRY_MS = 1000;
const HINT = "Drop or paste a photo or a video here, or use the camera.";
const WRONG_FILE = "A file cannot be used. Choose another in its place.";
const WRONG_PICTURE =
  "This file cannot be opened. Choose a JPEG, PNG or WebP photo, or an MP4, MOV or WebM video.";
const STILL_RUNNING =
  "Cancelling. The function cannot stop in the middle of a step. Wait, or reload the page.";

export class Page {
  #failure = new Failure();
  #runs = new Latest();
  #clicks = new Latest();
  /** @type {Chosen | undefined} */
  #chosen;
  /** @type {MediaStream | undefined} */
  #stream;
  #choices = 0; // tells a slow example that something else was chosen meanwhile
  #hasOpened = false;
  #python;
  #index;
  #name;
  #inputs;
  #examples;
  #frame;
  #controls;
  #stage;
  #results;
  #further;
  #recording;
  #camera = new Camera({
    onStart: (stream) => this.#use(undefined, stream),
    onStop: () => {
      this.#stream = undefined;
      this.#runs.cancel();
      this.#stage.dropCamera();
      this.status.end("The camera is off.");
    },
    onRecord: (isOn) => (isOn ? this.#record() : this.#tell("stop_recording")),
    onFailure: (error, advice) => this.#failure.show(error, { advice }),
  });
  status = new Status(
    () => this.#cancel(),
    () => this.#change(),
  );

  /** @param {PythonWorker} python @param {Description} description @param {number} index */
  constructor(python, { name, paragraphs, inputs, examples }, index) {
    this.#python = python;
    this.#index = index;
    this.#name = name;
    this.#inputs = inputs;
    this.#frame = inputs.find(({ kind }) => kind === "frame");
    const takesAll = inputs[this.#taker]?.kind === "files" && examples.length;
    this.#examples = takesAll ? [examples] : examples.map((url) => [url]);

    const fileName = () => this.#fileName();
    const onClick = this.#click.bind(this);
    this.#stage = new Stage(this.#frame ? HINT : "", () => choose.click(), fileName);
    this.#results = new Results("results", fileName, onClick);
    this.#further = new Results("results further", fileName, onClick);
    this.#recording = new Results("recorded", () => `${name}-recording`);
    this.#controls = new Controls(inputs, () => this.#change());
    if (this.#point >= 0) this.#stage.acceptClicks((at) => this.#controls.set(this.#point, at));

    const accept = "image/*,video/*,.heic,.heif,.mkv";
    const choose = chooser("Choose a photo or video", { accept }, (files) => this.take(files));
    const sources = this.#frame ? [choose, ...this.#camera.buttons] : [];
    const offered = exampleButtons(this.#examples, (urls) => this.#useExample(urls));
    const view = box("view", this.#failure.element, this.#stage.element, this.status.element);
    view.append(box("tools row", ...sources, this.#stage.saveButton), this.#recording.element);
    if (this.#frame) this.#recording.element.before(offered);
    else if (this.#examples.length) this.#controls.element.append(offered);
    const side = box("side", this.#controls.element, this.#results.element, this.#further.element);
    const text = box("about", ...paragraphs.map((paragraph) => make("p", {}, paragraph)));
    this.element = make("section", {}, text, box("page", view, side));
  }

  /** The parameter that gets an example, and what is dropped or pasted. */
  get #taker() {
    const kinds = this.#frame ? ["frame"] : ["file", "files"];
    return this.#inputs.findIndex(({ kind }) => kinds.includes(kind));
  }

  get #point() {
    return this.#inputs.findIndex(({ kind }) => kind === "click");
  }

  open() {
    if (this.#hasOpened) return;
    this.#hasOpened = true;
    if (this.#examples.length) this.#useExample(this.#examples[0]);
    else this.#change();
  }

  /** A video file goes on while its tab is not shown. */
  leave() {
    this.#camera.stop();
  }

  /** @param {File[]} files */
  take(files) {
    const kind = this.#inputs[this.#taker]?.kind;
    if (kind === "frame") {
      this.#camera.stop();
      this.#use({ file: files[0] });
    } else if (kind) this.#controls.set(this.#taker, kind === "files" ? files : files[0]);
  }

  /** @param {string[]} urls */
  async #useExample(urls) {
    const [choice, before] = [++this.#choices, this.#controls.values[this.#taker]];
    const isWanted = () =>
      choice === this.#choices && before === this.#controls.values[this.#taker];
    this.status.begin("Loading the example");
    try {
      const files = await fetchFiles(urls);
      if (isWanted()) this.take(files);
    } catch (error) {
      if (!isWanted()) return;
      this.status.end("");
      this.#failure.show(error);
    }
  }

  /** @param {Chosen} [chosen] @param {MediaStream} [stream] */
  #use(chosen, stream) {
    this.#choices++;
    [this.#chosen, this.#stream] = [chosen, stream];
    this.#runs.cancel();
    this.#stage.setOriginal(stream);
    this.#show();
    if (this.#point >= 0) this.#controls.set(this.#point, null);
    else this.#change();
    if (stream) this.#runs.start((signal) => this.#runCamera(stream, signal));
  }

  #change() {
    const { values, wanted } = this.#controls;
    this.#failure.clear();
    this.#stage.mark(values[this.#point] ?? null);
    if (this.#stream) {
      if (!wanted) this.#tell("set_values", values);
      this.status.end(wanted || "The camera is on.");
    } else if (wanted || (this.#frame && !this.#frame.isOptional && !this.#chosen)) {
      this.#runs.cancel();
      this.status.end(wanted);
    } else this.#runs.start((signal) => this.#run(signal), PATIENCE_MS);
  }

  #cancel() {
    this.#choices++;
    this.#runs.cancel();
    this.#clicks.cancel();
    const earlier = this.#chosen?.finished;
    if (earlier) this.#stage.show(null, earlier);
    const text = earlier ? "Cancelled. This is the video from before." : "Cancelled.";
    const say = (/** @type {string} */ words) => this.status.end(words, { mayRepeat: true });
    say(text);
    this.#runs.start(async (signal) => {
      const timer = setTimeout(() => say(STILL_RUNNING), CANCELLING_MS);
      await this.#python.call("ui:wait", [this.#index], { signal }).catch(() => {});
      clearTimeout(timer);
      if (!signal.aborted) say(text);
    });
  }

  /** @param {AbortSignal} signal */
  async #run(signal) {
    if (this.#controls.wanted) return;
    const [chosen, values] = [this.#chosen, [...this.#controls.values]];
    const video = chosen && isVideo(chosen.file) ? chosen.file : undefined;
    this.#clicks.cancel();
    this.#failure.clear();
    this.status.begin(video ? "Reading the video" : "Running");
    try {
      if (chosen && !chosen.isOpen) {
        const name = video ? "ui:open_video" : "ui:open_photo";
        const photo = await this.#python.call(name, [this.#index, chosen.file], { signal });
        this.#stage.setOriginal(/** @type {ImageBitmap | null} */ (photo) ?? undefined);
        chosen.isOpen = true;
      }
      const began = performance.now();
      const updates = video
        ? this.#updates("run_video", [values, video], signal)
        : this.#updates("run_once", [values, Boolean(chosen)], signal);
      let last;
      for await (last of updates) {
        this.#show(last);
        if (last.done && last.total) this.status.reportVideo(last.done, last.total);
      }
      if (!last) this.#show();
      if (chosen && video) chosen.finished = last?.parts[0];
      this.status.finish(began, `The ${video ? "video" : "result"} is ready.`);
    } catch (error) {
      if (signal.aborted) return;
      const isWrongFile = chosen && !chosen.isOpen;
      if (isWrongFile) this.#chosen = undefined;
      this.#show();
      this.status.end("", { mayRepeat: !isWrongFile });
      const isNamed = (/** @type {unknown} */ value) =>
        value instanceof File && Object(error).message?.includes(value.name);
      const advice = isWrongFile
        ? WRONG_PICTURE
        : values.flat().some(isNamed)
          ? WRONG_FILE
          : undefined;
      this.#failure.show(error, { advice });
    }
  }

  /** After an exception it goes on, as the next frame may be fine. @param {MediaStream} stream @param {AbortSignal} signal */
  async #runCamera(stream, signal) {
    while (stream.active && !signal.aborted) {
      try {
        const updates = this.#controls.wanted ? [] : this.#updates("run_camera", [stream], signal);
        for await (const update of updates) {
          this.#show(update);
          this.status.reportCamera(update.done ?? 0);
        }
      } catch (error) {
        if (signal.aborted) return;
        this.#show();
        this.#failure.show(error);
      }
      await new Promise((resolve) => {
        setTimeout(resolve, signal.aborted ? 0 : RETRY_MS);
        signal.onabort = resolve;
      });
    }
  }

  async #record() {
    try {
      const video = await this.#python.call("ui:record", [this.#index]);
      if (!video) return;
      this.#recording.show([/** @type {Part} */ (video)]);
      this.#recording.element.scrollIntoView({ block: "nearest" });
    } catch (error) {
      this.#failure.show(error, { advice: "The recording failed." });
      this.#camera.setRecording(false);
    }
  }

  /** @param {number} gallery @param {number} index */
  #click(gallery, index) {
    this.#clicks.start(async (signal) => {
      this.#failure.clear();
      const status = this.#runs.isIdle ? this.status : undefined;
      const began = performance.now();
      status?.begin("Running");
      try {
        for await (const { picture, parts } of this.#updates("click", [gallery, index], signal)) {
          this.#further.show(picture ? [{ kind: "picture", picture }, ...parts] : parts);
        }
        this.#further.element.scrollIntoView({ block: "nearest" });
        status?.finish(began, "The result is ready.");
      } catch (error) {
        if (signal.aborted) return;
        this.#further.show([]);
        status?.end("");
        this.#failure.show(error);
      }
    });
  }

  /** @param {string} name @param {unknown[]} args @param {AbortSignal} signal @returns {AsyncIterable<Update>} */
  #updates(name, args, signal) {
    return this.#python.stream(`ui:${name}`, [this.#index, ...args], { signal });
  }

  /** @param {string} name @param {unknown[]} args */
  #tell(name, ...args) {
    this.#python
      .call(`ui:${name}`, [this.#index, ...args])
      .catch((error) => this.#failure.show(error));
  }

  /** @param {Partial<Update>} [update] nothing, to clear the result */
  #show({ picture, parts = [], models } = {}) {
    const video = !picture && parts[0]?.kind === "video" ? parts[0] : undefined;
    this.#stage.show(picture, video);
    this.#results.show(parts.slice(video ? 1 : 0));
    this.#further.show([]);
    if (models) this.status.showModels(models);
  }

  #fileName() {
    const stem = this.#chosen?.file.name.replace(/\.[^.]*$/, "");
    return stem ? `${stem}-${this.#name}` : this.#name;
  }
}
