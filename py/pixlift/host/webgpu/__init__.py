"""WebGPU, through the scripts in worker/gpu/."""
