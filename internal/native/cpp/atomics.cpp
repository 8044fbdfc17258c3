// What the compiler calls in place of atomic operations, and before volatile ones.
#include <cstdint>
#include <utility>

#include "memory_model.h"
#include "real.h"
#include "scheduler.h"

namespace lockstep {
namespace {

constexpr char kAtomic[] = "atomic";

// Outside lockstep every operation is a real compare-and-swap. Those of 16 bytes take a lock, as libatomic's may.
template <class T>
bool SwapForReal(volatile T* address, T* expected, T desired) {
  if constexpr (sizeof(T) <= sizeof(uint64_t)) {
    return __atomic_compare_exchange_n(address, expected, desired, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  } else {
    static bool locked;
    while (__atomic_test_and_set(&locked, __ATOMIC_SEQ_CST)) {
    }
    const T found = *address;
    const bool matches = std::exchange(*expected, found) == found;
    if (matches && found != desired) *address = desired;
    __atomic_clear(&locked, __ATOMIC_SEQ_CST);
    return matches;
  }
}

template <class T>
T AtomicLoad(const Entry& entry, const volatile T* address, int order) {
  if (entry) {
    Object* location = ObjectAt(address, kAtomic);
    Step({Kind::kLoad, location});
    NoteReadOnly();
    return Load(location, sizeof(T), order, false);
  }
  if constexpr (sizeof(T) <= sizeof(uint64_t)) {
    return __atomic_load_n(address, __ATOMIC_SEQ_CST);
  } else {
    T found = 0;
    SwapForReal(const_cast<volatile T*>(address), &found, found);
    return found;
  }
}

template <class T, class Change>
T AtomicUpdate(const Entry& entry, Kind kind, volatile T* address, int order, const Change& change) {
  T old = 0;
  if (!entry) {
    while (!SwapForReal<T>(address, &old, change(old))) {
    }
    return old;
  }
  Object* location = ObjectAt(address, kAtomic);
  Step({kind, location});
  if (kind == Kind::kUpdate) old = Load(location, sizeof(T), order, true);
  Store(location, sizeof(T), static_cast<T>(change(old)), order, kind == Kind::kUpdate);
  return old;
}

template <class T>
int AtomicSwap(const Entry& entry, volatile T* address, T* expected, T desired, int order, int failure_order) {
  if (!entry) return SwapForReal(address, expected, desired);
  Object* location = ObjectAt(address, kAtomic);
  Step({Kind::kCompareAndSwap, location});
  const bool matches = *address == *expected;
  const T found = Load(location, sizeof(T), matches ? order : failure_order, true);
  if (matches) {
    Store(location, sizeof(T), desired, order, true);
  } else {
    *expected = found;
    NoteReadOnly();
  }
  return matches;
}

// Code that shares a volatile means it as an atomic that releases and acquires. The program does the access itself.
void Volatile(const Entry& entry, const void* address, size_t size, bool writes) {
  if (!entry) return;
  Object* location = ObjectAt(address, "volatile");
  Step({writes ? Kind::kStore : Kind::kLoad, location});
  if (writes) {
    StoreUnseen(location, size);
  } else {
    NoteReadOnly();
    Load(location, size, __ATOMIC_ACQUIRE, true);
  }
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define UPDATE(bits, T, name, result)                                                                                  \
  HOOK T __tsan_atomic##bits##_##name(volatile T* address, T operand, int order) {                                     \
    return AtomicUpdate(Entry(), Kind::kUpdate, address, order, [operand]([[maybe_unused]] T old) { return result; }); \
  }

#define SWAP(bits, T, name)                                                                                    \
  HOOK int __tsan_atomic##bits##_##name(volatile T* address, T* expected, T desired, int order, int failure) { \
    return AtomicSwap(Entry(), address, expected, desired, order, failure);                                    \
  }

#define ATOMICS(bits, T)                                                                                   \
  HOOK T __tsan_atomic##bits##_load(const volatile T* address, int order) {                                \
    return AtomicLoad(Entry(), address, order);                                                            \
  }                                                                                                        \
  HOOK void __tsan_atomic##bits##_store(volatile T* address, T value, int order) {                         \
    AtomicUpdate(Entry(), Kind::kStore, address, order, [value](T /*old*/) { return value; });             \
  }                                                                                                        \
  HOOK T __tsan_atomic##bits##_compare_exchange_val(volatile T* address, T expected, T desired, int order, \
                                                    int failure) {                                         \
    AtomicSwap(Entry(), address, &expected, desired, order, failure);                                      \
    return expected;                                                                                       \
  }                                                                                                        \
  SWAP(bits, T, compare_exchange_strong)                                                                   \
  SWAP(bits, T, compare_exchange_weak)                                                                     \
  UPDATE(bits, T, exchange, operand)                                                                       \
  UPDATE(bits, T, fetch_add, old + operand)                                                                \
  UPDATE(bits, T, fetch_sub, old - operand)                                                                \
  UPDATE(bits, T, fetch_and, (old & operand))                                                              \
  UPDATE(bits, T, fetch_or, old | operand)                                                                 \
  UPDATE(bits, T, fetch_xor, old ^ operand)                                                                \
  UPDATE(bits, T, fetch_nand, ~(old & operand))
// NOLINTEND(bugprone-macro-parentheses)

ATOMICS(8, uint8_t)
ATOMICS(16, uint16_t)
ATOMICS(32, uint32_t)
ATOMICS(64, uint64_t)
ATOMICS(128, Value)

HOOK void __tsan_atomic_thread_fence(int order) {
  if (const Entry entry; entry) {
    Fence(order);
  } else {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
  }
}

HOOK void __tsan_atomic_signal_fence(int /*order*/) {}

#define VOLATILES(size)                                                                                      \
  HOOK void __tsan_volatile_read##size(void* address) { Volatile(Entry(), address, size, false); }           \
  HOOK void __tsan_volatile_write##size(void* address) { Volatile(Entry(), address, size, true); }           \
  HOOK void __tsan_unaligned_volatile_read##size(void* address) { Volatile(Entry(), address, size, false); } \
  HOOK void __tsan_unaligned_volatile_write##size(void* address) { Volatile(Entry(), address, size, true); }

VOLATILES(1)
VOLATILES(2)
VOLATILES(4)
VOLATILES(8)
VOLATILES(16)

}  // namespace lockstep
