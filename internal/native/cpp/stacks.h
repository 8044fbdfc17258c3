// Call stacks: the present one for lockstep to name, and past ones in a form that is cheap to keep.
#pragma once

#include <cstdint>

#include "arena.h"

namespace lockstep {

// Calls is a chain of instrumented calls. Equal chains are one object.
struct Calls {
  const Calls* outer;
  uintptr_t return_address;
  uint64_t hash;
};

// CallStack follows one thread's instrumented calls.
class CallStack {
 public:
  void Enter(uintptr_t return_address) { frames_.push_back({return_address, nullptr}); }
  void Leave() {
    if (!frames_.empty()) frames_.pop_back();
  }
  const Calls* Current() {
    return frames_.empty() || frames_.back().calls == nullptr ? Intern() : frames_.back().calls;
  }

 private:
  struct Frame {
    uintptr_t return_address;
    const Calls* calls;  // null until it is needed
  };

  const Calls* Intern();

  Vector<Frame> frames_;
};

uint64_t HashCall(const Calls* outer, uintptr_t return_address);

// These send a kStack: of a past access, and of the running thread.
void SendStack(uintptr_t return_address, const Calls* calls);
void SendStack();

}  // namespace lockstep
