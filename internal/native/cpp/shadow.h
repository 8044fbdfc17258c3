// What the runtime knows of the program's memory: who last used each byte, to
// find data races, and the objects that threads synchronize on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "thread.h"

namespace lockstep {

struct History;
using Destructor = void (*)(void*);

// An Object is an atomic, a lock or the like.
struct Object {
  uint32_t id;  // 0 until lockstep has heard of it
  uintptr_t address;
  const char* noun;
  Object* neighbour;  // the next in the same line of memory

  VectorClock released;
  History* history;       // of an atomic
  Destructor destructor;  // of an exception
  uint64_t size;          // of a barrier
  Window window;          // of a mutex, among its owner's reads
  // Of a mutex: another that its owner has let go of since taking it, as a condition_variable_any does.
  const void* stands_for;

  struct Waiter {
    Thread* thread;
    uint32_t mask;  // of a futex
    bool woken;
  };
  Vector<Waiter*> waiters;  // oldest first
  // What the threads knew that notified a condition variable, when the latest did.
  VectorClock notified;
};

enum class Use : uint8_t { kRead, kWrite, kFree, kAtomicRead, kAtomicWrite };

// Access checks a use of some bytes against earlier ones, and fails the run if it races with one.
// It reports whether another thread has used any of them.
bool Access(const volatile void* start, size_t size, Use use);
// WriteByAnother returns a write of the byte at an address that the running thread has not made, if one is kept.
std::optional<Epoch> WriteByAnother(uintptr_t address);
// Forget clears what is known of memory that is to be reused.
void Forget(const void* start, size_t size);
// MarkFreed makes any use of a block fail the run, until the block is forgotten.
void MarkFreed(const void* start, size_t size);

// An atomic instruction in inline assembly may order what then looks like a race.
inline bool has_run_locked_assembly;

Object* ObjectAt(const volatile void* address, const char* noun);
// ObjectsNear returns the first of a list that has every object within the same aligned 16 bytes.
Object* ObjectsNear(const volatile void* address);

}  // namespace lockstep
