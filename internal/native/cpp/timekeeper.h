// Virtual time, and what becomes of it while every thread that can run is only polling.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "thread.h"

namespace lockstep {

constexpr Nanoseconds kMicrosecond = 1000;
constexpr Nanoseconds kSecond = 1'000'000'000;

// Deadlines has the earliest that lie ahead.
struct Deadlines {
  Nanoseconds Earliest() const { return std::min(sleep, timeout); }

  Nanoseconds sleep = kNever;
  Nanoseconds timeout = kNever;  // of a wait for something else
  bool of_busy_thread = false;   // some deadline is of a thread that is not just polling
};

class Timekeeper {
 public:
  Nanoseconds Now() const { return now_; }
  void MoveTo(Nanoseconds time) { now_ = std::max(now_, time); }
  void Tick(Kind kind) { now_ += kind == Kind::kYield ? kMicrosecond : kStepTime; }

  // A loop that watches the clock sees it run ever faster, or a second would take 40 million turns.
  Nanoseconds Read() {
    now_ += std::max(kStepTime / 2, idle_steps_ > 0 ? (now_ - idle_since_) / kReadsToGrow : 0);
    return now_;
  }

  // Idle counts a step at which every thread that can run is polling, and may skip to a deadline.
  void Idle(const Deadlines& deadlines) {
    if (idle_steps_++ == 0) idle_since_ = now_;
    // A loop may yet give up and do some work. To wake a sleeper meanwhile does no harm, but to let a wait time out
    // would.
    const bool is_safe = deadlines.sleep < deadlines.timeout - kStepsBeforeTimeout * kStepTime;
    if (deadlines.Earliest() != kNever && idle_steps_ % kStepsPerSkip == 0 &&
        (is_safe || idle_steps_ > kStepsBeforeTimeout)) {
      MoveTo(deadlines.Earliest());
    }
  }

  // EndIdling returns how many steps it lasted.
  int64_t EndIdling() { return std::exchange(idle_steps_, 0); }
  void NoteWrite() {
    steps_at_write_ = idle_steps_;
    last_write_ = now_;
  }

  // IsHopeless reports whether threads have polled for so long, with nothing written, that they always will.
  bool IsHopeless(const Deadlines& deadlines) const {
    const int64_t steps = idle_steps_ - std::min(steps_at_write_, idle_steps_);
    const bool has_waited = now_ - std::max(idle_since_, last_write_) > kHopelessTime && steps > kLeastHopelessSteps;
    return !deadlines.of_busy_thread && (steps > kHopelessSteps || has_waited);
  }

 private:
  static constexpr Nanoseconds kStepTime = 50;
  static constexpr int64_t kReadsToGrow = 16384;
  static constexpr int64_t kStepsPerSkip = 256;
  static constexpr int64_t kStepsBeforeTimeout = 500'000;
  static constexpr int64_t kHopelessSteps = 20'000'000;
  static constexpr int64_t kLeastHopelessSteps = 10'000;
  static constexpr Nanoseconds kHopelessTime = 600 * kSecond;

  Nanoseconds now_ = 0;
  Nanoseconds idle_since_ = 0;
  Nanoseconds last_write_ = 0;
  int64_t idle_steps_ = 0;
  int64_t steps_at_write_ = 0;
};

}  // namespace lockstep
