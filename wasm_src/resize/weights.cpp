// One axis's inputs and integer weights, as a table for a shader.
#include <cmath>

#include "pillow_passes.h"

namespace pixlift {
namespace {

struct Header {
  int32_t bits, start, extent, rows;
};

void fill_pairs(const Tap* taps, int32_t count, int32_t* table) {
  for (int32_t i = 0; i < count; ++i) {
    table[i] = taps[i].low;
    table[count + i] = taps[i].high;
    table[2 * count + i] = std::nearbyint((1 - taps[i].t) * 2048);
    table[3 * count + i] = std::nearbyint(taps[i].t * 2048);
  }
}

int32_t bits_of_int16(const Rule& rule, const Axis& axis, double* exact) {
  double largest = 0;
  for (int32_t i = 0; i < axis.new_length; ++i) {
    const Span window = rule.window(axis, i);
    rule.weights(axis, i, window, exact);
    for (int32_t k = 0; k < window.length(); ++k) largest = std::max(largest, exact[k]);
  }
  return short_bits(largest);
}

void fill_windows(const Rule& rule, const Axis& axis, const Header& header, double* exact,
                  int32_t* table) {
  for (int32_t i = 0; i < axis.count; ++i) {
    const Span window = rule.window(axis, axis.start + i);
    rule.weights(axis, axis.start + i, window, exact);
    table[i] = window.begin;
    table[axis.count + i] = window.length();
    for (int32_t k = 0; k < header.rows - 2; ++k) {
      const double scaled = k < window.length() ? exact[k] * (1 << header.bits) : 0;
      table[(2 + k) * axis.count + i] = scaled + std::copysign(0.5, scaled);
    }
  }
}

}  // namespace
}  // namespace pixlift

using namespace pixlift;

int32_t pixlift_weights(const Axis* given, int32_t are_windows, int32_t bits, int32_t* out,
                        int32_t most_rows, uint8_t* scratch, int32_t size) {
  const Axis axis = *given;
  if (!is_sound(axis, 0) || bits < 0 || bits > kWeightBits || most_rows < 4) return kRefused;
  const Rule& rule = *rule_numbered(axis.rule);
  if (are_windows ? !rule.window : !rule.taps) return kRefused;
  Arena arena(scratch, size);
  Header& header = *reinterpret_cast<Header*>(out);
  int32_t* const table = out + sizeof(Header) / sizeof(int32_t);
  if (!are_windows) {
    Tap* const taps = arena.take<Tap>(axis.count);
    if (arena.full()) return arena.needed();
    rule.taps(axis, taps);
    header = {0, 0, 0, 4};
    fill_pairs(taps, axis.count, table);
    return arena.needed();
  }
  const int32_t rows = 2 + longest_window(rule, axis);
  if (rows > most_rows) return kRefused;
  const Axis whole{axis.rule, axis.old_length, axis.new_length, 0, axis.new_length};
  double* const exact = arena.take<double>(longest_window(rule, whole));
  if (arena.full()) return arena.needed();
  const Span inputs = inputs_of_windows(rule, axis);
  header = {bits ? bits : bits_of_int16(rule, axis, exact), inputs.begin, inputs.length(), rows};
  fill_windows(rule, axis, header, exact, table);
  return arena.needed();
}
