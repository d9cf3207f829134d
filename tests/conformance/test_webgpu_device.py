"""What all work on WebGPU shares."""

import numpy as np
import pytest

from pixlift.backends import webgpu
from pixlift.host.engine import GpuError, GpuTensor
from tests.harness.gpu_tools import WEBGPU
from tests.harness.js_tools import evaluate
from tests.harness.samples import assert_same

pytestmark = WEBGPU

DOUBLE = """@group(0) @binding(0) var<storage, read_write> values: array<i32>;
@compute @workgroup_size(1) fn main(@builtin(global_invocation_id) at: vec3u) { values[at.x] *= 2; }"""
RUN = """(gpu, code, buffer) => {
    const { passed } = gpu.checked(() => gpu.compute(String(code), [buffer], [6]));
    return { passed: () => passed };
}"""


async def test_a_shader_runs_and_one_that_fails_is_an_error():
    gpu, values = webgpu.running().gpu, np.arange(6, dtype=np.int32).reshape(2, 3)
    buffer, before = gpu.upload(values), gpu.counts()
    await gpu.wait(evaluate(RUN, gpu.js, DOUBLE, buffer), "passed")
    assert_same(await gpu.read(GpuTensor(buffer, values.dtype, values.shape)), 2 * values)
    assert gpu.counts()["downloaded"] - before["downloaded"] == values.nbytes
    with pytest.raises(GpuError, match=r"unknown|Parsing error"):
        await gpu.wait(evaluate(RUN, gpu.js, DOUBLE.replace("2;", "unknown;"), buffer), "passed")
    gpu.release(buffer)


async def test_a_browser_that_looks_for_finished_work_only_now_and_then_is_prompted():
    """The work here ends at the third empty submit, and the prompts must end with it."""
    script = """async () => {
        const { waitingFor } = await import(new URL("/worker/gpu/waiting.js", location.href));
        const pause = () => new Promise((resolve) => setTimeout(resolve, 30));
        const [work, prompts] = [Promise.withResolvers(), []];
        const submit = (commands) => prompts.push(commands.length) === 3 && work.resolve("done");
        const wait = await waitingFor({ queue: { onSubmittedWorkDone: pause, submit } });
        const outcome = await wait(work.promise);
        await pause();
        return `${outcome} after ${prompts}`;
    }"""
    assert await evaluate(script)() == "done after 0,0,0"
