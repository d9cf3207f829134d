// The caller's scratch memory, handed out from its start.
#pragma once

#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <cstdint>
#include <new>
#include <utility>

namespace pixlift {

// When it runs out it goes on counting, so that one failed call tells how much is needed. What it
// gives from then on is null: check `full()` before writing to anything.
class Arena {
 public:
  // With `only_count`, it says that it is full from the start.
  Arena(uint8_t* scratch, int32_t size, bool only_count = false)
      : scratch_(scratch), size_(size), only_count_(only_count) {
    ASAN_POISON_MEMORY_REGION(scratch_, size_);
  }
  Arena(const Arena&) = delete;
  ~Arena() { ASAN_UNPOISON_MEMORY_REGION(scratch_, size_); }

  // Aligned to a vector, with a vector's gap before it, in which the sanitizer sees an overrun.
  template <typename T>
  T* take(int64_t count) {
    const int64_t start = used_ + 2 * kVector;
    used_ = start + count * sizeof(T);
    if (used_ > size_) return nullptr;
    uint8_t* const memory = __builtin_align_down(scratch_ + start, kVector);
    ASAN_UNPOISON_MEMORY_REGION(memory, count * sizeof(T));
    return reinterpret_cast<T*>(memory);
  }

  // For the few small objects that come first, and so always fit in kLeastScratch.
  template <typename T, typename... Arguments>
  T& make(Arguments&&... arguments) {
    return *new (take<T>(1)) T(std::forward<Arguments>(arguments)...);
  }

  bool full() const { return only_count_ || used_ > size_; }

  int32_t needed() const { return std::min<int64_t>(used_, INT32_MAX); }

 private:
  static constexpr int32_t kVector = 16;

  uint8_t* const scratch_;
  const int32_t size_;
  const bool only_count_;
  int64_t used_ = 0;
};

}  // namespace pixlift
