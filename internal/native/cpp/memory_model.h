// Atomics under C++'s memory model. None of these takes a step; the caller has.
#pragma once

#include <cstddef>
#include <cstdint>

#include "shadow.h"

namespace lockstep {

using Value = unsigned __int128;

// Load returns what the running thread reads. Unless latest is set, that may be an older value than memory's.
Value Load(Object* location, size_t size, int order, bool latest);
// Store writes. An update follows a Load of the latest value, and continues its release sequence.
void Store(Object* location, size_t size, Value value, int order, bool is_update);
void Fence(int order);

// ChangedUnseen returns an atomic that the running thread has loaded since it took a mutex,
// and to which a different value has been stored that is known to clock. It is null if there is none.
const Object* ChangedUnseen(const VectorClock& clock);

}  // namespace lockstep
