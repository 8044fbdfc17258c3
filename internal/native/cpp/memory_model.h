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
// StoreUnseen releases, for a store that the program is about to do itself.
void StoreUnseen(Object* location, size_t size);
// ReleaseForLibrary releases, for a store that a library is about to do unseen, at a place that is not known.
void ReleaseForLibrary();
void Fence(int order);

}  // namespace lockstep
