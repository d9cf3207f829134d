// A picture's planes on the GPU, and the integer arithmetic that reads a pixel from them.

/** @import { Gpu } from "./device.js" */

// pixlift/backends/webgpu/pictures.py lays out the buffer. Pairs are y and then x.
export const PICTURE = `
struct Form {
  size: vec2i,
  shifts: vec2u, // a pixel's chroma sample is (pixel + phases) >> shifts
  phases: vec2i,
  is_yuv: i32,
  has_alpha: i32,
  of_u: vec3i,
  gain: i32,
  of_v: vec3i,
  bias: i32,
  // For each channel, where its first byte is in the words, and its strides.
  starts: vec4i,
  down: vec4i,
  across: vec4i,
}
struct Picture { form: Form, words: array<u32> }
@group(0) @binding(0) var<storage> picture: Picture;

fn byte(place: i32) -> i32 {
  return i32((picture.words[place >> 2] >> u32(8 * (place & 3))) & 255);
}

// Alpha is dropped if the background's own is 0.
fn pixel(form: Form, at: vec2i, background: vec4i) -> vec3i {
  let block = (at + form.phases) >> form.shifts;
  let sample = vec4(at, block);
  let places = form.starts + sample.xzzx * form.down + sample.ywwy * form.across;
  var rgb = vec3(byte(places.r), byte(places.g), byte(places.b));
  if form.is_yuv != 0 {
    let luma = ((rgb.x * form.gain) >> 2) + form.bias;
    let chroma = ((rgb.y - 128) * form.of_u + (rgb.z - 128) * form.of_v) >> vec3(8);
    rgb = clamp((luma + chroma) >> vec3(5), vec3(0), vec3(255));
  }
  if form.has_alpha * background.a != 0 {
    let alpha = byte(places.a);
    rgb = (rgb * alpha + background.rgb * (255 - alpha) + 127) / 255;
  }
  return rgb;
}`;

// A level over 255 is far nearer to that level than to the next, however a GPU divides.
const SHOW = `${PICTURE}
@group(0) @binding(1) var shown: texture_storage_2d<rgba8unorm, write>;

@compute @workgroup_size(8, 8) fn main(@builtin(global_invocation_id) id: vec3u) {
  let at = vec2i(id.yx);
  if all(at < picture.form.size) {
    textureStore(shown, id.xy, vec4(vec3f(pixel(picture.form, at, vec4(255))) / 255, 1));
  }
}`;

/**
 * Copies parts of Python's heap into a buffer, one after another.
 * @param {Gpu} gpu @param {GPUBuffer} buffer @param {number} at @param {Uint8Array} heap
 * @param {number[]} spans each part's address, and then its size, which is a multiple of 4
 */
export function write(gpu, buffer, at, heap, ...spans) {
  for (let i = 0; i < spans.length; i += 2) {
    const [address, size] = spans.slice(i, i + 2);
    gpu.device.queue.writeBuffer(buffer, at, heap.subarray(address, address + size));
    gpu.counts.uploaded += size;
    at += size;
  }
}

/**
 * A new texture of the picture as it looks, which is over white. The caller submits.
 * @param {Gpu} gpu @param {GPUBuffer} picture @param {number} height @param {number} width
 */
export function shown(gpu, picture, height, width) {
  const texture = gpu.texture(width, height, "rgba8unorm");
  gpu.compute(SHOW, [picture, texture], [Math.ceil(width / 8), Math.ceil(height / 8)]);
  return texture;
}
