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

// Ticks has a point in the history of each thread.
using Ticks = Vector<uint32_t>;

inline bool Includes(const Ticks& ticks, Epoch epoch) {
  return epoch.tick <= (epoch.thread < ticks.size() ? ticks[epoch.thread] : 0);
}

inline void Raise(Ticks& ticks, const Ticks& to) {
  if (ticks.size() < to.size()) ticks.resize(to.size());
  for (size_t thread = 0; thread < to.size(); thread++) ticks[thread] = std::max(ticks[thread], to[thread]);
}

// A VectorClock is all that happens before some point of the program.
struct VectorClock {
  bool Knows(Epoch epoch) const { return Includes(ticks, epoch); }

  void Join(const VectorClock& other) {
    Raise(ticks, other.ticks);
    Raise(fenced, other.fenced);
    fenced_stores = std::max(fenced_stores, other.fenced_stores);
  }

  Ticks ticks;
  // Of the latest sequentially consistent fence that is known: what happened before it or
  // before any earlier one, and how many stores the program had made by then.
  Ticks fenced;
  uint64_t fenced_stores = 0;
};

}  // namespace lockstep
