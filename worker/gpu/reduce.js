// A model's large outputs, made small before they are read. See backends/webgpu/reduce.py.

/** @typedef {import("./device.js").Gpu} Gpu */

// A shader may assume that no float is NaN or infinite, and may take a tiny one for 0. So a value
// is read as the bits of a float32, even from float16.
const OUTPUT = `
@group(0) @binding(0) var<storage> output: array<u32>;
@group(0) @binding(1) var<storage> job: Job;
const INFINITY = 0x7f800000u;

fn bits_at(index: u32) -> u32 {
  if job.item_size == 4 { return output[index]; }
  let bits = output[index / 2] >> (index % 2 * 16);
  let size = bits & 0x7fff;
  var wide = (size << 13) + select(0x38000000u, 0x70000000u, size >= 0x7c00);
  if size < 0x400 { wide = bitcast<u32>(f32(size) * 0x1p-24f); }
  return wide | ((bits & 0x8000) << 16);
}`;

// A cell is all the pixels that lie between the same four logits. For each, `choices` has the class
// that wins all of it, or SEVERAL and then a bit for each class that may win somewhere.
const CELLS = `${OUTPUT}
struct Job {
  item_size: u32, classes: u32, plane: u32, words: u32,
  height: u32, width: u32, pitch: u32, cell_rows: u32, cell_columns: u32,
  // A cell and a weight for each row and then each column of pixels. Then the same for cells, with
  // the offsets of their two ends in a plane.
  pairs: array<vec2u>,
}
@group(0) @binding(2) var<storage, read_write> choices: array<u32>;
const SEVERAL = 255u;

fn first_choice(cell: vec2u) -> u32 {
  return (cell.y * job.cell_columns + cell.x) * (job.words + 1);
}

fn corners_of(cell: vec2u) -> vec4u {
  let start = job.height + job.width;
  return job.pairs[start + cell.y].xxyy + job.pairs[start + job.cell_rows + cell.x].xyxy;
}

fn logits_at(corners: vec4u, label: u32) -> vec4u {
  let at = corners + label * job.plane;
  return vec4(bits_at(at.x), bits_at(at.y), bits_at(at.z), bits_at(at.w));
}`;

const CANDIDATES = `${CELLS}
@compute @workgroup_size(16, 4) fn main(@builtin(global_invocation_id) id: vec3u) {
  if id.x >= job.cell_columns || id.y >= job.cell_rows { return; }
  let corners = corners_of(id.xy);
  let first = first_choice(id.xy);

  // No weight is 0, so a corner that is not finite decides its whole cell. As in NumPy, the first
  // NaN wins, and then the first infinity.
  var infinite = SEVERAL;
  var leader = SEVERAL;
  var lead = vec4f();
  for (var label = 0u; label < job.classes; label++) {
    let bits = logits_at(corners, label);
    let is_top = any(bits == vec4(INFINITY));
    let is_bottom = any(bits == vec4(0xff800000u));
    if any((bits & vec4(0x7fffffffu)) > vec4(INFINITY)) || (is_top && is_bottom) {
      choices[first] = label;
      return;
    }
    if is_top {
      infinite = min(infinite, label);
    } else if !is_bottom {
      let values = bitcast<vec4f>(bits);
      if leader == SEVERAL || dot(values, vec4(0.25)) > dot(lead, vec4(0.25)) {
        leader = label;
        lead = values;
      }
    }
  }
  if infinite != SEVERAL || leader == SEVERAL {
    choices[first] = select(infinite, 0, infinite == SEVERAL);
    return;
  }

  // A class is out if the leader beats it at all four corners. An earlier one wins a tie, so it
  // must trail by more than rounding could make up.
  var count = 0u;
  for (var word = 0u; word < job.words; word++) {
    var found = 0u;
    for (var label = 32 * word; label < min(32 * word + 32, job.classes); label++) {
      let bits = logits_at(corners, label);
      if any(bits == vec4(0xff800000u)) { continue; }
      let values = bitcast<vec4f>(bits);
      let margin = dot(max(abs(values), abs(lead)), vec4(1e-6)) + 1e-30;
      if label == leader || any(values > lead - select(0, margin, label < leader)) {
        found |= 1u << (label % 32);
      }
    }
    choices[first + 1 + word] = found;
    count += countOneBits(found);
  }
  choices[first] = select(SEVERAL, leader, count == 1);
}`;

const LABELS = `${CELLS}
struct Result { areas: array<atomic<u32>, 256>, labels: array<u32> }
@group(0) @binding(3) var<storage, read_write> result: Result;
var<workgroup> areas: array<atomic<u32>, 256>;

fn label_at(x: u32, y: u32) -> u32 {
  let down = job.pairs[y];
  let across = job.pairs[job.height + x];
  let cell = vec2(across.x, down.x);
  let first = first_choice(cell);
  var winner = choices[first];
  if winner != SEVERAL { return winner; }
  let corners = corners_of(cell);
  let t = bitcast<vec2f>(vec2(across.y, down.y));
  var best = 0f;
  for (var word = 0u; word < job.words; word++) {
    for (var rest = choices[first + 1 + word]; rest != 0; rest &= rest - 1) {
      let label = 32 * word + firstTrailingBit(rest);
      let values = bitcast<vec4f>(logits_at(corners, label));
      let lines = values.xz * (1 - t.x) + values.yw * t.x;
      let value = lines.x * (1 - t.y) + lines.y * t.y;
      if winner == SEVERAL || value > best {
        winner = label;
        best = value;
      }
    }
  }
  return winner;
}

// Each invocation writes four pixels. Most are alike, and those are counted at once.
@compute @workgroup_size(8, 16)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
  if 4 * id.x < job.width && id.y < job.height {
    var four = 0u;
    var alike = 0u;
    for (var i = 0u; i < min(job.width - 4 * id.x, 4); i++) {
      let label = label_at(4 * id.x + i, id.y);
      four |= label << (8 * i);
      if label == (four & 255) { alike++; } else { atomicAdd(&areas[label], 1); }
    }
    atomicAdd(&areas[four & 255], alike);
    result.labels[id.y * job.pitch / 4 + id.x] = four;
  }
  workgroupBarrier();
  for (var label = local; label < job.classes; label += 128) {
    let area = atomicLoad(&areas[label]);
    if area != 0 { atomicAdd(&result.areas[label], area); }
  }
}`;

// Each anchor that passes becomes a row, in any order: its number, and then its fields as float32.
const ANCHORS = `${OUTPUT}
struct Job { item_size: u32, fields: u32, anchors: u32, classes: u32, threshold: i32 }
struct Result { count: atomic<u32>, rows: array<u32> }
@group(0) @binding(2) var<storage, read_write> result: Result;

@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
  if id.x >= job.anchors { return; }
  // Floats that are not negative have the order of their bits.
  var best = 0i;
  for (var field = 4u; field < 4 + job.classes; field++) {
    best = max(best, bitcast<i32>(bits_at(field * job.anchors + id.x)));
  }
  if best <= job.threshold { return; }
  let row = atomicAdd(&result.count, 1) * (job.fields + 1);
  result.rows[row] = id.x;
  for (var field = 0u; field < job.fields; field++) {
    result.rows[row + 1 + field] = bits_at(field * job.anchors + id.x);
  }
}`;

const AREAS_BYTES = 1024;

/**
 * @param {Gpu} gpu @param {GPUBuffer} logits @param {Uint32Array} plan the shaders' Job
 * @param {GPUTexture | undefined} texture it gets the labels too
 * @param {{ module: { HEAPU8: Uint8Array }, address?: number }} target where Python wants the areas
 *   and then the labels. It takes the address away if it stops waiting.
 */
export async function findLabels(gpu, logits, plan, texture, target) {
  const [, , , words, height, width, pitch, cellRows, cellColumns] = plan;
  const size = AREAS_BYTES + height * pitch;
  const groups = (/** @type {number} */ count, side = 16) => Math.ceil(count / side);

  /** @param {Uint8Array} bytes */
  function deliver(bytes) {
    const { address, module } = target;
    if (!address) return;
    module.HEAPU8.set(bytes.subarray(0, AREAS_BYTES), address);
    for (let y = 0, from = AREAS_BYTES; y < height; y++, from += pitch) {
      module.HEAPU8.set(bytes.subarray(from, from + width), address + AREAS_BYTES + y * width);
    }
  }

  const { value: read, passed } = gpu.checked(() => {
    const job = gpu.upload(plan);
    const choices = gpu.buffer(4 * cellRows * cellColumns * (words + 1));
    const result = gpu.buffer(size);
    gpu.commands.clearBuffer(result, 0, AREAS_BYTES);
    gpu.compute(CANDIDATES, [logits, job, choices], [groups(cellColumns), groups(cellRows, 4)]);
    gpu.compute(LABELS, [logits, job, choices, result], [groups(width, 32), groups(height)]);
    const rows = { buffer: result, offset: AREAS_BYTES, bytesPerRow: pitch };
    if (texture) gpu.commands.copyBufferToTexture(rows, { texture }, [width, height]);
    gpu.release(job, choices, result);
    return gpu.read(result, size, deliver);
  });
  await Promise.all([passed, read]);
}

/**
 * The rows of the anchors that pass. Only a crowd, of more than `usual`, needs a second wait.
 * @param {Gpu} gpu @param {GPUBuffer} output @param {Uint32Array} plan the shader's Job
 * @param {number} usual
 */
export async function findAnchors(gpu, output, plan, usual) {
  const [, fields, anchors] = plan;
  const sizeOf = (/** @type {number} */ rows) => 4 + 4 * rows * (fields + 1);
  const { value: result, passed } = gpu.checked(() => {
    const [job, buffer] = [gpu.upload(plan), gpu.buffer(sizeOf(anchors))];
    gpu.commands.clearBuffer(buffer, 0, 4);
    gpu.compute(ANCHORS, [output, job, buffer], [Math.ceil(anchors / 64)]);
    gpu.release(job);
    return buffer;
  });
  let count = 0;
  const read = (/** @type {number} */ rows) =>
    gpu.read(result, sizeOf(rows), (bytes) => {
      count = new DataView(bytes.buffer).getUint32(0, true);
      return bytes.slice(4, sizeOf(count));
    });
  try {
    const [rows] = await Promise.all([read(usual), passed]);
    return count > usual ? await read(count) : rows;
  } finally {
    gpu.release(result);
  }
}
