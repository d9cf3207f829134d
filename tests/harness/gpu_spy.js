// Watches all use of WebGPU in a thread, onnxruntime's too. A test runs this before anything else.
(() => {
  const spy = {
    /** What the software adapter claims to be: "software", "hardware" or "llvmpipe". */
    looksLike: globalThis.ADAPTER ?? "software",
    devices: [],
    // Buffers and textures.
    made: 0,
    alive: 0,
    maps: 0,
    /** By a method's name, what happens at its next call: "lose" the device, or "fail". */
    next: {},
    lose: () => spy.devices.at(-1)?.destroy(),
  };
  globalThis.spy = spy;
  new BroadcastChannel("lose the device").onmessage = spy.lose;

  function wrap({ prototype }, name, call) {
    const original = prototype[name];
    prototype[name] = function (...args) {
      const event = spy.next[name];
      delete spy.next[name];
      if (event === "lose") spy.lose();
      return call.call(this, original.bind(this), args, event === "fail");
    };
  }

  for (const [name, hardware, llvmpipe] of [
    ["isFallbackAdapter", false, false],
    ["architecture", "disguised", ""],
    ["description", "", "llvmpipe (LLVM 15.0.6, 256 bits)"],
  ]) {
    const { get } = Object.getOwnPropertyDescriptor(GPUAdapterInfo.prototype, name);
    Object.defineProperty(GPUAdapterInfo.prototype, name, {
      get() {
        return { hardware, llvmpipe }[spy.looksLike] ?? get.call(this);
      },
    });
  }
  // Hardware has fp16. The software adapter only says so, and no shader may use it.
  wrap(GPUSupportedFeatures, "has", (has, [name]) =>
    name === "shader-f16" && spy.looksLike === "hardware" ? true : has(name),
  );
  wrap(GPUAdapter, "requestDevice", async (request, [wanted]) => {
    const requiredFeatures = wanted?.requiredFeatures?.filter((name) => name !== "shader-f16");
    spy.devices.push(await request({ ...wanted, requiredFeatures }));
    return spy.devices.at(-1);
  });

  const living = new WeakSet();
  for (const name of ["createBuffer", "createTexture"]) {
    wrap(GPUDevice, name, (create, [wanted], fails) => {
      // The browser gives an object, which is of no use, as it does when memory has run out.
      const made = create(fails ? { ...wanted, usage: 0 } : wanted);
      living.add(made);
      spy.made++;
      spy.alive++;
      return made;
    });
  }
  for (const kind of [GPUBuffer, GPUTexture]) {
    wrap(kind, "destroy", function (destroy) {
      if (living.delete(this)) spy.alive--;
      destroy();
    });
  }
  wrap(GPUBuffer, "mapAsync", (map, args) => {
    spy.maps++;
    return map(...args);
  });
  const drawings = new BroadcastChannel("drawn on the GPU");
  wrap(GPUCanvasContext, "getCurrentTexture", (get) => {
    const texture = get();
    drawings.postMessage(texture.width);
    return texture;
  });
  // Only onnxruntime compiles in this way.
  wrap(GPUDevice, "createComputePipelineAsync", (create, [wanted], fails) =>
    create(fails ? { ...wanted, compute: { ...wanted.compute, entryPoint: "none" } } : wanted),
  );
  wrap(GPUQueue, "submit", (submit, args) => submit(...args));
  // Too many workgroups: nothing is raised, and the output keeps what it held.
  wrap(GPUComputePassEncoder, "dispatchWorkgroups", (dispatch, args, fails) =>
    fails ? dispatch(2 ** 32 - 1) : dispatch(...args),
  );
})();
