// What a thread has lately read, to tell whether it goes to sleep on something that has changed since.
#pragma once

#include <cstddef>
#include <cstdint>

#include "arena.h"
#include "vector_clock.h"

namespace lockstep {

// A Window marks, among a thread's reads, those that may have made it decide to wait under a mutex.
struct Window {
  uint64_t before_lock;  // the first of the loads that came just before it took the mutex
  uint64_t under_lock;
};

class Glances {
 public:
  // Add records what the thread knows some bytes to hold. That is at value, and may be stale.
  void Add(uintptr_t address, size_t size, const volatile void* value);
  // NoteAction says that the thread has taken a step that is no load.
  void NoteAction() { since_action_ = count_; }
  // NoteChange says that it has written something that is not its own stack.
  void NoteChange() { changed_ = count_ + 1; }
  // Forget is for an atomic that it has changed, and so is not waiting on.
  void Forget(uintptr_t address) { Add(address, 0, nullptr); }
  // Close counts a section under a mutex that has only read as one more load.
  void Close(Window window) { since_action_ = changed_ <= window.under_lock ? window.under_lock : count_; }
  Window Open() const { return {since_action_, count_}; }

  // MissedChange reports whether another thread has changed what this one
  // last read in the window, by a write that is known to notified.
  bool MissedChange(Window window, const VectorClock& notified) const;

 private:
  struct Glance {
    uintptr_t address;
    uint64_t value;
    size_t size;
  };

  static constexpr uint64_t kKept = 1024;

  const Glance& At(uint64_t number) const { return latest_[number % kKept]; }
  bool IsReadAgain(uint64_t number) const;

  Vector<Glance> latest_;
  uint64_t count_ = 0;
  uint64_t since_action_ = 0;
  uint64_t changed_ = 0;
};

}  // namespace lockstep
