// In a long run lockstep picks only the first steps, and then a few now and then. Random turns
// fill the rest, which is quicker, and lets no strategy starve a thread for ever.
#pragma once

#include <algorithm>
#include <cstdint>

namespace lockstep {

class RandomTurns {
 public:
  // Stir makes the turns follow from lockstep's picks, so that they need no record.
  void Stir(uint64_t pick) { state_ = state_ * 31 + pick; }

  uint64_t Below(uint64_t count) {
    state_ = state_ * 6364136223846793005 + 1442695040888963407;
    return (state_ >> 32) % count;
  }

  // IsLockstepsTurn is asked of each step in order.
  bool IsLockstepsTurn(uint64_t step) {
    if (step >= window_end_) {
      window_start_ = step + Below(std::max(kFirstGaps, step / kGapGrowth));
      window_end_ = window_start_ + kLaterWindows;
    }
    return step >= window_start_;
  }

  // Most turns are short, so that threads meet, and a few are long, so that one gets ahead.
  void Begin() { steps_left_ = Below(uint64_t{1} << Below(kScales)); }

  // GoOn uses up a step of the turn, if it has one.
  bool GoOn() {
    if (steps_left_ == 0) return false;
    steps_left_--;
    return true;
  }

 private:
  static constexpr uint64_t kFirstWindow = 20'000;
  static constexpr uint64_t kLaterWindows = 512;
  static constexpr uint64_t kFirstGaps = 16384;
  static constexpr uint64_t kGapGrowth = 8;
  static constexpr uint64_t kScales = 9;

  uint64_t state_ = 0;
  uint64_t steps_left_ = 0;
  uint64_t window_start_ = 0;
  uint64_t window_end_ = kFirstWindow;
};

}  // namespace lockstep
