// Virtual time, and what becomes of it while every thread that can run seems only to poll.
//
// Such a thread may really be at work on data of its own. So the clock skips ahead only once a run has taken as many
// steps as lockstep has patience for, and says when it has. A failure after that must recur with endless patience.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "scheduler.h"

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
  // Rested is how much of that has passed with no thread running.
  Nanoseconds Rested() const { return rested_; }
  uint64_t BusySteps() const { return busy_steps_; }
  void RestUntil(Nanoseconds time) { rested_ += time - std::exchange(now_, time); }
  void Tick(Kind kind) {
    steps_++;
    now_ += kind == Kind::kYield ? kMicrosecond : kStepTime;
  }

  // A loop that watches the clock sees it run ever faster, or a second would take 40 million turns.
  Nanoseconds Read() {
    now_ += kStepTime / 2;
    Nanoseconds watched_for = idle_steps_ > 0 ? now_ - idle_since_ : 0;
    if (busy_steps_ > kBusyStepsPerSkip) watched_for = std::max(watched_for, now_ - rested_);
    if (watched_for / kReadsToGrow > kStepTime) SkipTo(now_ + watched_for / kReadsToGrow);
    return now_;
  }

  // Work counts any other step. Many tests let threads work for as long as another sleeps, which takes millions.
  void Work(const Deadlines& deadlines) {
    if (++busy_steps_ % kBusyStepsPerSkip == 0 && deadlines.sleep < deadlines.timeout) SkipTo(deadlines.sleep);
    if (busy_steps_ > kFastSteps) now_ += kMicrosecond - kStepTime;
  }

  // Idle counts a step at which every thread that can run is polling, and may skip to a deadline.
  void Idle(const Deadlines& deadlines) {
    if (idle_steps_++ == 0) idle_since_ = now_;
    steps_since_write_++;
    // A loop may yet give up and do some work, and a timeout is more likely than a sleep to be waiting for that.
    const bool is_sleep = deadlines.sleep < deadlines.timeout - kStepsBeforeTimeout * kStepTime;
    if (deadlines.Earliest() != kNever && idle_steps_ % kStepsPerSkip == 0 &&
        (is_sleep || idle_steps_ > kStepsBeforeTimeout)) {
      SkipTo(deadlines.Earliest());
    }
  }

  void EndIdling() {
    steps_since_write_ = 0;
    idle_steps_ = 0;
  }

  void NoteWrite() { steps_since_write_ = 0; }

  // IsHopeless reports whether threads have polled for so long that they always will.
  bool IsHopeless(const Deadlines& deadlines) const {
    const bool has_waited = now_ - idle_since_ > kHopelessTime && idle_steps_ > kLeastHopelessSteps;
    return !deadlines.of_busy_thread && (has_waited || steps_since_write_ > 2 * kPollingSteps);
  }

 private:
  static constexpr Nanoseconds kStepTime = 50;
  static constexpr int64_t kReadsToGrow = 16384;
  static constexpr int64_t kStepsPerSkip = 256;
  static constexpr int64_t kStepsBeforeTimeout = 500'000;
  static constexpr int64_t kBusyStepsPerSkip = 20'000;
  static constexpr int64_t kFastSteps = 20'000'000;
  static constexpr int64_t kPollingSteps = 10'000'000;
  static constexpr int64_t kLeastHopelessSteps = 10'000;
  static constexpr Nanoseconds kHopelessTime = 600 * kSecond;

  // No worker takes so many steps without writing anything.
  bool OnlyPolls() const { return steps_since_write_ > kPollingSteps; }

  void SkipTo(Nanoseconds time) {
    if (!OnlyPolls()) {
      if (steps_ < shared->patience || !IsConcurrent()) return;
      if (!std::exchange(ran_ahead_, true)) Send(Event::kRanAhead, {});
    }
    now_ = std::max(now_, time);
  }

  Nanoseconds now_ = 0;
  Nanoseconds rested_ = 0;
  Nanoseconds idle_since_ = 0;
  uint64_t steps_ = 0;
  uint64_t busy_steps_ = 0;
  int64_t idle_steps_ = 0;
  int64_t steps_since_write_ = 0;
  bool ran_ahead_ = false;
};

}  // namespace lockstep
