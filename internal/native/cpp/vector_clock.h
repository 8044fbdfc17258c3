#pragma once

#include <algorithm>
#include <cstdint>

#include "arena.h"

namespace lockstep {

// An Epoch is a point in one thread's history.
struct Epoch {
  uint32_t thread = 0;
  uint32_t tick = 0;
};

// A VectorClock is all that happens before some point of the program.
struct VectorClock {
  bool Knows(Epoch epoch) const { return epoch.tick <= (epoch.thread < ticks.size() ? ticks[epoch.thread] : 0); }

  void Join(const VectorClock& other) {
    if (ticks.size() < other.ticks.size()) ticks.resize(other.ticks.size());
    for (size_t thread = 0; thread < other.ticks.size(); thread++) {
      ticks[thread] = std::max(ticks[thread], other.ticks[thread]);
    }
    fenced_stores = std::max(fenced_stores, other.fenced_stores);
  }

  Vector<uint32_t> ticks;  // by thread
  // How many stores the program had made at the latest sequentially consistent fence that is known.
  uint64_t fenced_stores = 0;
};

}  // namespace lockstep
