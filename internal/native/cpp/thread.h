// The program's threads, and how one enters the runtime.
#pragma once

#include <cerrno>
#include <cstdint>

#include "arena.h"
#include "channel.h"
#include "fiber.h"
#include "glances.h"
#include "stacks.h"
#include "vector_clock.h"

namespace lockstep {

struct Object;

using Nanoseconds = int64_t;
constexpr Nanoseconds kNever = INT64_MAX;

// The kinds of step, in the order of the table in run.go.
enum class Kind : uint8_t {
  kStart,
  kResume,
  kYield,
  kSleep,
  kLoad,
  kStore,
  kUpdate,
  kCompareAndSwap,
  kLock,
  kTryLock,
  kUnlock,
  kReadLock,
  kTryReadLock,
  kEnlist,
  kConditionWait,
  kSignal,
  kBroadcast,
  kJoin,
  kPark,
  kUnpark,
  kRead,
  kWrite,
};

// A Condition refers to a function that says whether a step can be taken. The default one always can.
class Condition {
 public:
  Condition() = default;
  template <class Function>
  Condition(const Function& function)  // NOLINT(google-explicit-constructor)
      : function_(&function), call_([](const void* erased) { return (*static_cast<const Function*>(erased))(); }) {}
  bool Holds() const { return call_ == nullptr || call_(function_); }

 private:
  const void* function_ = nullptr;
  bool (*call_)(const void*) = nullptr;
};

// An Operation is the step that a thread is to take next.
struct Operation {
  Kind kind = Kind::kStart;
  Object* object = nullptr;
  Condition ready = {};
  Nanoseconds deadline = kNever;
};

// A Trial is a wait that was ended just before its timeout, to see whether the thread would go on.
struct Trial {
  const void* mutex;
  Nanoseconds deadline;
  uintptr_t return_address;
  const Calls* calls;
};

struct Thread {
  Epoch Now() const { return {id, clock.ticks[id]}; }
  void Acquire(const VectorClock& from) { clock.Join(from); }
  void Release(VectorClock& into) {
    into.Join(clock);
    clock.ticks[id]++;
  }

  uint32_t id;
  Fiber* fiber;
  CallStack calls;
  uintptr_t return_address;  // into the program, from its latest entry

  // For the scheduler.
  Operation next;
  uint64_t site;
  bool announced, enabled, done;
  uint64_t changes_seen;
  uint32_t idle_steps;
  uint64_t last_step;
  bool has_written;
  uint32_t excused_steps, long_waits;
  uint32_t accesses_since_step, clock_reads_since_step;

  // For the memory model.
  VectorClock clock;
  VectorClock at_release_fence, for_acquire_fence;
  bool read_stale;  // at its latest atomic load
  // Code with a race that is ignored counts on the order of stores, as on x86, so it gets no stale values after one.
  Nanoseconds sees_stores_until;
  int ignoring;  // the depth of annotations that turn the race detector off

  // For lost wake-ups.
  Glances glances;
  int mutexes_held;
  Object* latest_mutex;  // while it is held
  Trial trial;

  bool took_robust_mutex;
  int processor;  // that it is pinned to, or else 0
};

// running is the thread that has the processor, and inside says that it is in the runtime.
inline Thread* running;
inline bool inside;
// self differs from running only on a thread that lockstep did not start.
inline thread_local Thread* self __attribute__((tls_model("initial-exec")));

[[noreturn]] void ReportForeignThread();
void AssemblyFence();

}  // namespace lockstep

// lockstep_fences.h makes a fence in inline assembly set a byte of this.
extern "C" uint32_t lockstep_assembly_fence;

namespace lockstep {

// An Entry is the time that a call of the program spends in the runtime. It is false
// if the call is to do what it always does: lockstep is absent, or the runtime itself is calling.
class Entry {
 public:
  explicit Entry(void* return_address = __builtin_return_address(0)) {
    if (running == nullptr) return;
    if (self == nullptr) ReportForeignThread();
    if (inside) return;
    inside = true;
    entered_ = true;
    running->return_address = reinterpret_cast<uintptr_t>(return_address);
    if (lockstep_assembly_fence != 0) AssemblyFence();  // no other thread has run since
  }
  ~Entry() {
    if (entered_) inside = false;
  }
  Entry(const Entry&) = delete;
  Entry& operator=(const Entry&) = delete;
  explicit operator bool() const { return entered_; }

 private:
  bool entered_ = false;
};

// An Exit is the time that the runtime spends calling back into the program.
struct Exit {
  Exit() { inside = false; }
  ~Exit() { inside = true; }
  Exit(const Exit&) = delete;
  Exit& operator=(const Exit&) = delete;
};

}  // namespace lockstep
