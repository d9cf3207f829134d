// The one shader that draws a Frame's edits. pixlift/drawing/passes.py says what each quad holds.
//
// It is written once, in the part of WGSL that a few substitutions turn into GLSL. So each variable
// states its type, and each block has braces. It gives colours that are multiplied by their alpha.

export const STORE_WIDTH = 4096;

// `fresh` and `kept` are memory, in rows of words. A plane in `fresh` is the byte at which it
// starts, and its strides down, across and between channels.
const WORDS = `
fn word(at: i32) -> u32 {
  return textureLoad(fresh, vec2i(at & 4095, at >> 12), 0).x;
}
fn field(vertex: i32, number: i32) -> vec4f {
  let at: i32 = vertex / 6 * 28 + 4 * number;
  return asFloats(vec4u(word(at), word(at + 1), word(at + 2), word(at + 3)));
}
fn cornerOf(vertex: i32) -> vec2f {
  let edges: vec4f = field(vertex, 0);
  let corner: i32 = vertex % 6;
  return vec2f(select(edges.x, edges.z, corner % 2 == 1), select(edges.y, edges.w, corner > 1 && corner < 5));
}`;

// These follow the NumPy kernels: `converted` is `copy`, `stretched` and `stroke` are `paint`, and
// `planeByte` is `to_yuv`. `weighed` sums a weight's two halves apart, so that 24 bits stay exact.
// `cellMean` and `cover` are ops/redact.py. A NaN is told by its bits, as a GPU need not have any.
const PIXELS = `
fn keptWord(at: i32) -> u32 {
  return textureLoad(kept, vec2i(at & 4095, at >> 12), 0).x;
}
fn keptColour(at: i32) -> vec4f {
  return vec4f((vec4u(keptWord(at)) >> vec4u(0u, 8u, 16u, 24u)) & vec4u(255u)) / 255.0;
}
fn byteAt(plane: vec4f, p: vec2i, channel: i32) -> i32 {
  let at: i32 = i32(plane.x) + p.y * i32(plane.y) + p.x * i32(plane.z) + channel * i32(plane.w);
  return i32((word(at >> 2) >> u32(8 * (at & 3))) & 255u);
}
fn pixel(p: vec2i) -> vec3f {
  return textureLoad(picture, p, 0).rgb;
}
fn converted(p: vec2i, luma: vec4f, chroma: vec4f, blocks: vec4f, ofU: vec4i, ofV: vec4i) -> vec3f {
  let q: vec2i = (p + vec2i(blocks.zw)) >> vec2u(blocks.xy);
  let tint: vec3i = (byteAt(chroma, q, 0) - 128) * ofU.rgb + (byteAt(chroma, q, 1) - 128) * ofV.rgb;
  let fine: vec3i = ((byteAt(luma, p, 0) * ofU.w) >> 2) + ofV.w + (tint >> vec3u(8u));
  return vec3f(fine >> vec3u(5u)) / 255.0;
}
fn valueAt(plane: vec4f, place: vec2f) -> f32 {
  let p: vec2i = vec2i(place);
  if (plane.w == 0.0) { return f32(textureLoad(labels, p, 0).x); }
  if (plane.w == 1.0) { return f32(byteAt(plane, p, 0)); }
  let bits: u32 = word((i32(plane.x) + p.y * i32(plane.y) + p.x * i32(plane.z)) >> 2);
  let isNan: bool = (bits << 1u) > 0xff000000u;
  return select(clamp(asFloat(bits), -1e30, 1e30), -1e30, isNan);
}
fn stretched(at: vec2f, plane: vec4f, size: vec2f, isSmooth: bool, placing: vec4f) -> f32 {
  let place: vec2f = (at - placing.xy) * placing.zw;
  let low: vec2f = clamp(place - select(0.0, 0.5, isSmooth), vec2f(0.0), size - 1.0);
  if (!isSmooth) { return valueAt(plane, low); }
  let high: vec2f = min(low + 1.0, size - 1.0);
  let t: vec2f = fract(low);
  let above: f32 = mix(valueAt(plane, low), valueAt(plane, vec2f(high.x, low.y)), t.x);
  return mix(above, mix(valueAt(plane, vec2f(low.x, high.y)), valueAt(plane, high), t.x), t.y);
}
fn stroke(p: vec2f, line: vec2f, radius: f32) -> f32 {
  let along: f32 = clamp(dot(p, line) / max(dot(line, line), 1e-12), 0.0, 1.0);
  return clamp(radius + 0.5 - length(p - along * line), 0.0, 1.0);
}
fn weighed(p: vec2i, corner: vec2i, axis: vec2i, table: i32, stride: i32) -> vec3f {
  let q: vec2i = (p - corner) * axis;
  let row: i32 = table + (q.x + q.y) * stride;
  let first: vec2i = p - q + axis * i32(asFloat(keptWord(row)));
  var high: vec3f = vec3f(2048.0);
  var low: vec3f = vec3f(0.0);
  for (var tap: i32 = 1; tap < stride; tap++) {
    let weight: f32 = 4096.0 * asFloat(keptWord(row + tap));
    let rgb: vec3f = round(255.0 * pixel(first + axis * (tap - 1)));
    high += floor(weight) * rgb;
    low += fract(weight) * rgb;
  }
  return floor((high + floor(low)) / 4096.0) / 255.0;
}
fn cellMean(p: vec2i, corner: vec2i, axis: vec2i, side: i32, cells: i32) -> vec3f {
  let q: vec2i = (p - corner) * axis;
  let first: i32 = (2 * (q.x + q.y) * side + cells) / (2 * cells);
  let stop: i32 = (2 * (q.x + q.y + 1) * side + cells) / (2 * cells);
  var sum: vec3f = vec3f(0.0);
  for (var at: i32 = first; at < stop; at++) { sum += pixel(p - q + axis * at); }
  return sum / f32(stop - first);
}
fn cellWeight(gap: f32, isSmooth: bool) -> f32 {
  let x: f32 = min(abs(gap), 2.0);
  if (!isSmooth) { return select(0.0, 1.0, gap >= -0.5001 && gap < 0.4999); }
  return select(2.0 - ((x - 5.0) * x + 8.0) * x * 0.5, (1.5 * x - 2.5) * x * x + 1.0, x < 1.0);
}
fn cover(at: vec2f, part: vec4f, cells: vec2f, isSmooth: bool, contrast: f32) -> vec3f {
  let place: vec2f = (at - part.xy) * cells / part.zw - 0.5;
  var mean: vec3f = vec3f(0.0);
  var sum: vec4f = vec4f(0.0);
  for (var y: f32 = 0.0; y < cells.y; y += 1.0) {
    for (var x: f32 = 0.0; x < cells.x; x += 1.0) {
      let cell: vec3f = pixel(vec2i(part.xy + vec2f(x, y)));
      mean += cell / (cells.x * cells.y);
      sum += vec4f(cell, 1.0) * cellWeight(place.x - x, isSmooth) * cellWeight(place.y - y, isSmooth);
    }
  }
  return mix(mean, sum.rgb / max(sum.a, 1e-6), contrast);
}
fn levels(p: vec2i, size: vec2f) -> vec3f {
  return round(255.0 * pixel(min(p, vec2i(size) - 1)));
}
fn planeByte(index: i32, ofY: vec3f, ofU: vec3f, ofV: vec3f, size: vec2f) -> f32 {
  let blocks: vec2i = (vec2i(size) + 1) / 2;
  let area: i32 = blocks.x * blocks.y;
  if (index < 4 * area) {
    let rgb: vec3f = levels(vec2i(index % (2 * blocks.x), index / (2 * blocks.x)), size);
    return f32(((i32(dot(rgb, ofY)) + 16384) >> 15) + 16);
  }
  let p: vec2i = 2 * vec2i(index % blocks.x, index % area / blocks.x);
  let sum: vec3f = levels(p, size) + levels(p + vec2i(1, 0), size) + levels(p + vec2i(0, 1), size) + levels(p + 1, size);
  return f32(((i32(dot(sum, select(ofV, ofU, index < 5 * area))) + 65536) >> 17) + 128);
}
fn shade(place: vec2f, head: vec4f, a: vec4f, b: vec4f, c: vec4f, d: vec4f, e: vec4f) -> vec4f {
  let kind: i32 = i32(head.x);
  let p: vec2i = vec2i(place);
  let at: vec2f = vec2f(p) + 0.5;
  var rgb: vec3f = vec3f(0.0);
  var alpha: f32 = 1.0;
  if (kind == COPY) {
    rgb = pixel(p);
  } else if (kind == BYTES) {
    rgb = vec3f(vec3i(byteAt(a, p, 0), byteAt(a, p, 1), byteAt(a, p, 2))) / 255.0;
  } else if (kind == YUV) {
    rgb = converted(p, a, b, c, vec4i(d), vec4i(e));
  } else if (kind == STAMP || kind == BLEND) {
    let value: f32 = stretched(at, a, b.xy, b.z > 0.0, c) * b.w;
    var colour: vec4f = vec4f(clamp(value, 0.0, 1.0));
    if (d.y > 0.0) { colour = keptColour(i32(d.x) + i32(ceil(clamp(value, 0.0, d.y - 1.0)))); }
    rgb = select(select(pixel(p), e.rgb / 255.0, e.a > 0.0), colour.rgb, kind == STAMP);
    alpha = select(1.0 - colour.a, colour.a, kind == STAMP);
  } else if (kind == TEXT) {
    let colour: vec4f = keptColour(i32(a.z) + (p.y - i32(a.y)) * i32(a.w) + p.x - i32(a.x));
    rgb = colour.rgb;
    alpha = colour.a;
  } else if (kind == STROKE) {
    rgb = b.rgb / 255.0;
    alpha = b.a / 255.0 * stroke(at - a.xy, a.zw - a.xy, c.x);
  } else if (kind == FILTER) {
    rgb = weighed(p, vec2i(a.xy), vec2i(a.zw), i32(b.x), i32(b.y));
  } else if (kind == CELLS) {
    rgb = cellMean(p, vec2i(a.xy), vec2i(a.zw), i32(b.x), i32(b.y));
  } else if (kind == COVER) {
    let reach: vec2f = (at - c.xy) * c.zw;
    if (dot(reach, reach) > 2.00001) { return vec4f(0.0); }
    rgb = cover(at, a, b.xy, b.z > 0.0, b.w);
  } else {
    var bytes: vec4f = vec4f(0.0);
    for (var i: i32 = 0; i < 4; i++) {
      bytes = vec4f(bytes.yzw, planeByte(4 * (p.y * i32(head.z) + p.x) + i, a.rgb, b.rgb, c.rgb, d.xy));
    }
    return bytes / 255.0;
  }
  return vec4f(clamp(rgb, vec3f(0.0), vec3f(1.0)) * alpha, alpha);
}`;

/** What a quad can be. Its place here is its number. The last makes a video's planes. */
export const KINDS = "COPY BYTES YUV STAMP BLEND TEXT STROKE FILTER CELLS COVER PLANES".split(" ");
export const TEXTURES = ["fresh", "kept", "labels", "picture"];

// After its edges, a quad has these. `head` is its kind, whether it goes to the canvas, and the
// width and the height of what it is drawn on.
const FIELDS = ["head", "a", "b", "c", "d", "e"];

/** @param {string[]} names @param {(name: string, at: number) => string} line */
const each = (names, line) => names.map(line).join("\n");

export const wgsl = () => `
${each(KINDS, (name, at) => `const ${name} = ${at};`)}
${each(TEXTURES, (name, at) => `@group(0) @binding(${at}) var ${name}: texture_2d<${at < 3 ? "u32" : "f32"}>;`)}
struct Quad {
  @builtin(position) place: vec4f,
  ${each(FIELDS, (name, at) => `@location(${at}) @interpolate(flat, either) ${name}: vec4f,`)}
}
${(WORDS + PIXELS).replaceAll("asFloats", "bitcast<vec4f>").replaceAll("asFloat", "bitcast<f32>")}
@vertex fn corner(@builtin(vertex_index) index: u32) -> Quad {
  let at = cornerOf(i32(index)) * 2 / field(i32(index), 1).zw - 1;
  return Quad(vec4f(at.x, -at.y, 0, 1), ${FIELDS.map((_, at) => `field(i32(index), ${at + 1})`)});
}
@fragment fn colour(quad: Quad) -> @location(0) vec4f {
  return shade(quad.place.xy, ${FIELDS.map((name) => `quad.${name}`)});
}`;

/** @param {string} code @param {"in" | "out"} way of what a corner hands to its pixels */
const inGlsl = (code, way) => `#version 300 es
precision highp float;
precision highp int;
#define select(no, yes, test) ((test) ? (yes) : (no))
${each(KINDS, (name, at) => `#define ${name} ${at}`)}
${each(TEXTURES, (name, at) => `uniform highp ${at < 3 ? "u" : ""}sampler2D ${name};`)}
${each(FIELDS, (name) => `flat ${way} vec4 quad_${name};`)}
${way} vec2 place;
${code
  .replace(/fn (\w+)(\(.*\)) -> (\w+)/g, "$3 $1$2")
  .replace(/(?:let |var )?(\w+): (\w+)/g, "$2 $1")
  .replace(/\b(vec\d)(?:f|([iu]))/g, "$2$1")
  .replace(/\b[fiu]32/g, (type) => ({ f32: "float", i32: "int" })[type] ?? "uint")
  .replace(/asFloats?/g, "uintBitsToFloat")
  .replaceAll("textureLoad", "texelFetch")}`;

// A canvas's rows go up, and a texture's down.
export const vertexGlsl = () => `${inGlsl(WORDS, "out")}
void main() {
  ${each(FIELDS, (name, at) => `quad_${name} = field(gl_VertexID, ${at + 1});`)}
  place = cornerOf(gl_VertexID);
  gl_Position = vec4((place * 2.0 / quad_head.zw - 1.0) * vec2(1, 1.0 - 2.0 * quad_head.y), 0, 1);
}`;

export const fragmentGlsl = () => `${inGlsl(WORDS + PIXELS, "in")}
out vec4 result;
void main() { result = shade(place, ${FIELDS.map((name) => `quad_${name}`)}); }`;
