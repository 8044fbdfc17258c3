// The runtime's own memory. It never uses malloc, so that the program's
// addresses are the same whether or not a run is traced.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <new>
#include <unordered_map>
#include <vector>

namespace lockstep {

[[noreturn]] void GiveUp(const char* reason);

// Arena hands out blocks whose sizes are powers of two, and reuses them.
class Arena {
 public:
  static void* Take(size_t size) {
    const int rank = RankOf(size);
    if (void* reused = free_[rank]) {
      free_[rank] = *static_cast<void**>(reused);
      return reused;
    }
    if (next_ == nullptr) Reserve();
    char* taken = next_;
    next_ += size_t{1} << rank;
    if (next_ > end_) GiveUp("watching it takes more than 16 GiB of memory");
    return taken;
  }

  static void Give(void* block, size_t size) {
    const int rank = RankOf(size);
    *static_cast<void**>(block) = free_[rank];
    free_[rank] = block;
  }

 private:
  static constexpr size_t kBytes = size_t{16} << 30;

  static int RankOf(size_t size) { return size <= 16 ? 4 : 64 - __builtin_clzll(size - 1); }

  static void Reserve();

  static inline char* next_;
  static inline char* end_;
  static inline void* free_[64];
};

// NOLINTBEGIN(bugprone-sizeof-expression,google-explicit-constructor): the standard's interface
template <class T>
struct ArenaAllocator {
  using value_type = T;
  ArenaAllocator() = default;
  template <class Other>
  ArenaAllocator(const ArenaAllocator<Other>& /*other*/) {}
  T* allocate(size_t count) { return static_cast<T*>(Arena::Take(count * sizeof(T))); }
  void deallocate(T* block, size_t count) { Arena::Give(block, count * sizeof(T)); }
  bool operator==(const ArenaAllocator& /*other*/) const { return true; }
  bool operator!=(const ArenaAllocator& /*other*/) const { return false; }
};
// NOLINTEND(bugprone-sizeof-expression,google-explicit-constructor)

template <class T>
using Vector = std::vector<T, ArenaAllocator<T>>;

template <class Value>
using Map = std::unordered_map<uint64_t, Value, std::hash<uint64_t>, std::equal_to<>,
                               ArenaAllocator<std::pair<const uint64_t, Value>>>;

template <class T>
T* Make() {
  return new (Arena::Take(sizeof(T))) T();
}

// Global returns the one T of the process. It needs no constructor to have run
// and is never destroyed, since the program's own may run before and after.
template <class T>
T& Global() {
  static T* only;
  if (only == nullptr) only = Make<T>();
  return *only;
}

}  // namespace lockstep
