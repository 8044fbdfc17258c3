// Tells the threads that poll from those that get something done.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <optional>
#include <utility>

#include "scheduler.h"
#include "timekeeper.h"

namespace lockstep {

// A thread spins once it has taken some steps since anything that others watch has changed. After more it is idle.
class Polling {
 public:
  bool IsSpinning(const Thread* thread) const { return IdleSteps(thread) >= kStepsToSpin; }
  bool IsIdle(const Thread* thread) const { return IdleSteps(thread) >= kStepsToIdle; }

  void NoteWrite(Thread* thread, bool watched) {
    thread->has_written = true;
    changes_ += watched ? 1 : 0;
  }

  void NoteStep(Thread* thread) const {
    const uint32_t steps = thread->next.kind == Kind::kYield ? kStepsPerYield : 1;
    thread->idle_steps = std::min(IdleSteps(thread) + steps, kStepsToIdle);
    thread->changes_seen = changes_;
  }

  // Excuse starts the count afresh for a thread that may not be polling after all, before its next step.
  void Excuse(Thread* thread, Nanoseconds now) {
    const Nanoseconds deadline = thread->next.deadline;
    if (deadline != kNever && deadline - now >= kLongWait && thread->long_waits++ < kExcusedLongWaits) {
      thread->idle_steps = 0;
    }
    // One that writes may be at work on data of its own. To be wrong costs steps, so each run chooses how many it
    // allows.
    if (!IsConcurrent() || !IsSpinning(thread) || !std::exchange(thread->has_written, false)) return;
    if (!allowance_) allowance_ = kAllowances[Choose(std::size(kAllowances))];
    if (thread->excused_steps < *allowance_) thread->excused_steps += std::exchange(thread->idle_steps, 0);
  }

 private:
  static constexpr uint32_t kStepsToSpin = 24;
  static constexpr uint32_t kStepsToIdle = 64;
  static constexpr uint32_t kStepsPerYield = 8;
  static constexpr Nanoseconds kLongWait = 60 * kSecond;
  static constexpr uint32_t kExcusedLongWaits = 16;
  static constexpr uint32_t kAllowances[] = {0, 0, 0, 256, 256, 2048, 2048, 16384};

  uint32_t IdleSteps(const Thread* thread) const { return thread->changes_seen == changes_ ? thread->idle_steps : 0; }

  uint64_t changes_ = 0;
  std::optional<uint32_t> allowance_;
};

}  // namespace lockstep
