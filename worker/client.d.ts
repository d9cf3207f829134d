export type TypedArray =
  | Uint8Array
  | Int8Array
  | Uint16Array
  | Int16Array
  | Uint32Array
  | Int32Array
  | BigUint64Array
  | BigInt64Array
  | Float32Array
  | Float64Array;

/** An ndarray, in C order. For float16, `data` is a Float16Array where the browser has one. */
export interface NDArray<Data = TypedArray> {
  data: Data;
  shape: number[];
  /** NumPy's name for it, such as "uint8", "float32" or "bool". */
  dtype: string;
}

export interface Progress {
  stage: "runtime" | "packages" | "script" | "ready";
  /** Roughly how far the start has come, from 0 to 1. */
  fraction: number;
  /** Words to show to the user. */
  message: string;
  /** While the script downloads a model: its bytes so far, and their total if that is known. */
  loaded?: number;
  total?: number;
  /** While it loops over `ui.progress`: the items so far, and their count if that is known. */
  done?: number;
  count?: number;
}

export interface StartOptions {
  /** The Python script. This URL and the others are relative to the page. */
  script: string | URL;
  /** Names from the site's Pyodide distribution, or URLs of wheels. */
  packages?: string[];
  /**
   * Files to fetch while Python starts: a list of paths, or a map from path to URL. The app's own
   * files open by name without this.
   */
  files?: string[] | Record<string, string | URL>;
  onProgress?: (progress: Progress) => void;
  /** After the start: a call is downloading a model, or looping over `ui.progress`. */
  onActivity?: (progress: Progress) => void;
  /** Abandons the start. */
  signal?: AbortSignal;
}

export interface CallOptions {
  /** Arguments, or their buffers, to move to the worker. A canvas here can be drawn on. */
  transfer?: object[];
  /** Rejects the call at once. Drops it if it has not begun, or cancels it at its next await. */
  signal?: AbortSignal;
}

/** A Python exception. Its `name` is the exception's type too. */
export class PythonError extends Error {
  constructor(failure: { type: string; message: string; traceback: string });
  type: string;
  traceback: string;
}

/** Marks a video to be streamed to Python's `frames()`, instead of sent as one Frame. */
export function live(video: HTMLVideoElement | MediaStream): object;

/** A Python script that runs in a Web Worker. It ends when its page is left, and Back reloads that. */
export class PythonWorker {
  private constructor();
  static start(options: StartOptions): Promise<PythonWorker>;
  /**
   * Calls a plain or async function of the script. Calls begin in the order they are made. While the
   * arguments of unfinished calls hold 1 GiB, it rejects with a RangeError.
   */
  call<Result = unknown>(name: string, args?: unknown[], options?: CallOptions): Promise<Result>;
  /**
   * Calls a generator, plain or async, and gives its items. The arguments are taken now, and Python
   * makes each item only when the loop asks for it. Leaving the loop, or the signal, closes it.
   */
  stream<Item = unknown>(
    name: string,
    args?: unknown[],
    options?: CallOptions,
  ): AsyncGenerator<Item, void>;
  /** Stops the worker, and rejects every pending and later call. */
  terminate(): void;
}
