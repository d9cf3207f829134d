// From a picture's planes to a model's input, in integers alone, so that every GPU gives the same
// bits. pixlift/backends/numpy/plans.py states each arithmetic.

import { PICTURE } from "./pictures.js";

/** @import { Gpu } from "./device.js" */

// pixlift/backends/webgpu/prepare.py lays out the job and the tables. Pairs are y and then x.
const COMMON = `${PICTURE}
struct Item {
  corner: vec2i, // of its rectangle in the picture
  origin: vec2i, // of the part of the item that is no padding
  size: vec2i, // of that part
  tables: vec2i, // where each axis's begins
  bits: vec2u, // of the weights, after the point
  start: vec2i, // where what lies between two passes begins in the rectangle
  extent: vec2i, // its size
  between: i32, // its place in that buffer
  first_axis: i32, // of the two passes, or -1 for one step between pairs of pixels
}
struct Job {
  background: vec4i,
  fill: vec3i, // the pixel outside the picture
  order: i32, // RGB, BGR or grey
  strides: vec4i, // of the batch, in values: down, across, for a channel and for an item
  canvas: vec2i,
  first_item: i32,
  value_bytes: i32,
  levels: i32, // where the table of the batch's values begins
  items: array<Item>,
}
@group(0) @binding(1) var<storage> job: Job;
@group(0) @binding(2) var<storage> tables: array<i32>;
@group(0) @binding(3) var<storage, read_write> between: array<u32>;

// In the batch's order of channels.
fn colour(form: Form, at: vec2i) -> vec3i {
  if any(at < vec2(0)) || any(at >= form.size) { return job.fill; }
  let rgb = pixel(form, at, job.background);
  if job.order == 2 { return vec3((dot(rgb, vec3(19595, 38470, 7471)) + 32768) >> 16); }
  return select(rgb, rgb.bgr, job.order == 1);
}

// A table has a column for each output. Its rows are the first input, the number of inputs and
// their weights; or for pairs, the two inputs and their two weights.
fn entry(item: Item, axis: i32, row: i32, at: vec2i) -> i32 {
  return tables[item.tables[axis] + row * item.size[axis] + at[axis]];
}

fn rounded(sum: vec3i, bits: u32) -> vec3i {
  return clamp((sum + (1 << (bits - 1))) >> vec3(bits), vec3(0), vec3(255));
}`;

const FIRST_PASS = `${COMMON}
@compute @workgroup_size(8, 8) fn main(@builtin(global_invocation_id) id: vec3u) {
  let item = job.items[id.z];
  let at = vec2i(id.yx);
  if any(at >= item.extent) { return; }
  let form = picture.form;
  let axis = item.first_axis;
  let step = vec2(1 - axis, axis);
  let first = item.corner + (item.start + at) * step.yx + entry(item, axis, 0, at) * step;
  let count = entry(item, axis, 1, at);
  var sum = vec3(0);
  for (var tap = 0; tap < count; tap++) {
    sum += entry(item, axis, 2 + tap, at) * colour(form, first + tap * step);
  }
  let rgb = vec3u(rounded(sum, item.bits[axis]));
  between[item.between + at.x * item.extent.y + at.y] = rgb.r | (rgb.g << 8) | (rgb.b << 16);
}`;

const LAST_PASS = `${COMMON}
@group(0) @binding(4) var<storage, read_write> batch: array<atomic<u32>>;

fn second_pass(item: Item, at: vec2i) -> vec3i {
  let axis = 1 - item.first_axis;
  let step = vec2(1 - axis, axis);
  let first = at * step.yx + (entry(item, axis, 0, at) - item.start) * step;
  let count = entry(item, axis, 1, at);
  var sum = vec3(0);
  for (var tap = 0; tap < count; tap++) {
    let word = between[item.between + dot(first + tap * step, vec2(item.extent.y, 1))];
    sum += entry(item, axis, 2 + tap, at) * vec3i((vec3(word) >> vec3(0, 8, 16)) & vec3(255));
  }
  return rounded(sum, item.bits[axis]);
}

// OpenCV's bilinear. With all the weight on one pixel, it copies that.
fn between_pairs(item: Item, at: vec2i) -> vec3i {
  let form = picture.form;
  var total = vec3(2);
  for (var i = 0; i < 2; i++) {
    var sum = vec3(0);
    for (var j = 0; j < 2; j++) {
      let place = vec2(entry(item, 0, i, at), entry(item, 1, j, at));
      sum += entry(item, 1, 2 + j, at) * colour(form, item.corner + place);
    }
    total += (entry(item, 0, 2 + i, at) * (sum >> vec3(4))) >> vec3(16);
  }
  return total >> vec3(2);
}

@compute @workgroup_size(8, 8) fn main(@builtin(global_invocation_id) id: vec3u) {
  let item = job.items[id.z];
  let place = vec2i(id.yx);
  if any(place >= job.canvas) { return; }
  let at = place - item.origin;
  var levels = vec3(256); // which stands for padding
  if all(at >= vec2(0)) && all(at < item.size) {
    if item.first_axis < 0 { levels = between_pairs(item, at); }
    else { levels = second_pass(item, at); }
  }
  for (var channel = 0; channel < select(3, 1, job.order == 2); channel++) {
    let value = bitcast<u32>(tables[job.levels + 257 * channel + levels[channel]]);
    let index = dot(vec4(place, channel, job.first_item + i32(id.z)), job.strides);
    if job.value_bytes == 4 {
      atomicStore(&batch[index], value);
    } else { // other threads write the word's other bytes
      let shift = u32(8 * (index & 3));
      atomicAnd(&batch[index >> 2], ~(255u << shift));
      atomicOr(&batch[index >> 2], value << shift);
    }
  }
}`;

/**
 * Makes some items from one picture, and releases `job`. If that fails, the Gpu has failed.
 * @param {Gpu} gpu @param {GPUBuffer} job @param {GPUBuffer} picture @param {GPUBuffer} tables
 * @param {GPUBuffer} batch @param {number} count of items @param {number} betweenBytes
 * @param {number[]} sizes the greatest height and width between two passes, and then an item's
 */
export function prepare(gpu, job, picture, tables, batch, count, betweenBytes, ...sizes) {
  const [rows, columns, height, width] = sizes.map((side) => Math.ceil(side / 8));
  const { passed } = gpu.checked(() => {
    const between = gpu.buffer(betweenBytes);
    const shared = [picture, job, tables, between];
    if (rows) gpu.compute(FIRST_PASS, shared, [columns, rows, count]);
    gpu.compute(LAST_PASS, [...shared, batch], [width, height, count]);
    gpu.release(job, between);
  });
  passed.catch(({ message }) => {
    gpu.failure ??= message;
  });
}
