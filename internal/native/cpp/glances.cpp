#include "glances.h"

#include <algorithm>

#include "shadow.h"

namespace lockstep {
namespace {

uint64_t FirstBytes(const volatile void* address, size_t size) {
  uint64_t value = 0;
  for (size_t byte = 0; byte < std::min(size, sizeof(value)); byte++) {
    value |= uint64_t{static_cast<const volatile uint8_t*>(address)[byte]} << (8 * byte);
  }
  return value;
}

}  // namespace

void Glances::Add(uintptr_t address, size_t size, const volatile void* value) {
  if (latest_.size() < kKept) latest_.emplace_back();
  latest_[count_++ % kKept] = {address, FirstBytes(value, size), size};
}

bool Glances::IsReadAgain(uint64_t number) const {
  for (uint64_t later = number + 1; later < count_; later++) {
    if (At(later).address == At(number).address) return true;
  }
  return false;
}

bool Glances::MissedChange(Window window, const VectorClock& notified) const {
  const uint64_t oldest = count_ - latest_.size();
  bool checked_under_lock = false;
  for (uint64_t number = count_; number-- > std::max(window.before_lock, oldest);) {
    // What was loaded before the lock was only a hint, if the thread went on to check shared state under it.
    if (number < window.under_lock && checked_under_lock) break;
    const Glance& glance = At(number);
    const std::optional<Epoch> write = WriteByAnother(glance.address);
    // A flag is a check even if nobody has set it yet. A word may be just a pointer or the timeout.
    const bool is_check = write || glance.size < sizeof(uintptr_t);
    checked_under_lock = checked_under_lock || (is_check && number >= window.under_lock);
    if (!write) continue;  // nor is the memory known to be still there
    const bool changed = FirstBytes(reinterpret_cast<void*>(glance.address), glance.size) != glance.value;
    if (changed && notified.Knows(*write) && !IsReadAgain(number)) return true;
  }
  return false;
}

}  // namespace lockstep
