#include "calipers.h"

#include <cmath>

namespace pixlift {
namespace {

bool turns_right(Point a, Point b, Point c) {
  return int64_t{b.x - a.x} * (c.y - b.y) > int64_t{b.y - a.y} * (c.x - b.x);
}

// Clockwise from the top left, which also ends it.
std::span<const Point> hull_of(std::span<const Span> lines, int32_t top, Point* hull) {
  const int32_t count = lines.size();
  int32_t last = 0, fixed = 0;
  const auto add = [&](Point point) {
    while (last > fixed && !turns_right(hull[last - 1], hull[last], point)) --last;
    hull[++last] = point;
  };
  hull[0] = {lines[0].begin, top};
  for (int32_t i = 0; i < count; ++i) add({lines[i].end, top + i});
  fixed = last;
  for (int32_t i = count - 1; i >= 0; --i) add({lines[i].begin, top + i});
  return {hull, hull + last + 1};
}

Calipers along(int64_t dx, int64_t dy, std::span<const Point> hull) {
  // Turned so that the rectangle's first corner has the least x + y.
  while (!(-dx < dy && dy <= dx)) dx = -std::exchange(dy, dx);
  Calipers found{dx, dy, INT64_MAX, INT64_MIN, INT64_MAX, INT64_MIN};
  for (const auto [x, y] : hull) {
    const int64_t ahead = x * dx + y * dy, aside = y * dx - x * dy;
    found.first = std::min(found.first, ahead);
    found.last = std::max(found.last, ahead);
    found.top = std::min(found.top, aside);
    found.bottom = std::max(found.bottom, aside);
  }
  return found;
}

double area_of(const Calipers& c) {
  return static_cast<double>(c.last - c.first) * static_cast<double>(c.bottom - c.top) /
         static_cast<double>(c.dx * c.dx + c.dy * c.dy);
}

}  // namespace

// The least rectangle has a side along one of the hull's. Of equals, it is the first.
Calipers least_calipers(std::span<const Span> lines, int32_t top, Point* room) {
  const std::span<const Point> hull = hull_of(lines, top, room);
  Calipers best{};
  double least = INFINITY;
  for (size_t i = 1; i < hull.size(); ++i) {
    const Calipers tried = along(hull[i].x - hull[i - 1].x, hull[i].y - hull[i - 1].y, hull);
    if (const double area = area_of(tried); area < least) {
      best = tried;
      least = area;
    }
  }
  return best;
}

}  // namespace pixlift
