// What code says to ThreadSanitizer about synchronization that no tool can see. Such code
// takes these paths here too, since it is compiled with that sanitizer's macros.
#include "real.h"
#include "shadow.h"

namespace lockstep {
namespace {

void AcquireAt(const Entry& entry, const volatile void* address) {
  if (entry) running->Acquire(ObjectAt(address, "annotation")->released);
}

void ReleaseAt(const Entry& entry, const volatile void* address) {
  if (entry) running->Release(ObjectAt(address, "annotation")->released);
}

void Ignore(const Entry& entry, int depth) {
  if (entry) running->ignoring += depth;
}

// The flags of __tsan_mutex_post_lock.
constexpr unsigned kTryLockFailed = 1U << 5;

}  // namespace

INTERPOSE void __tsan_acquire(void* address) { AcquireAt(Entry(), address); }
INTERPOSE void __tsan_release(void* address) { ReleaseAt(Entry(), address); }

INTERPOSE void AnnotateHappensAfter(const char* /*file*/, int /*line*/, const volatile void* address) {
  AcquireAt(Entry(), address);
}

INTERPOSE void AnnotateHappensBefore(const char* /*file*/, int /*line*/, const volatile void* address) {
  ReleaseAt(Entry(), address);
}

INTERPOSE void __tsan_mutex_post_lock(void* address, unsigned flags, int /*recursion*/) {
  if ((flags & kTryLockFailed) == 0) AcquireAt(Entry(), address);
}

INTERPOSE int __tsan_mutex_pre_unlock(void* address, unsigned /*flags*/) {
  ReleaseAt(Entry(), address);
  return 0;
}

#define IGNORING(begin, end)                     \
  INTERPOSE void begin() { Ignore(Entry(), 1); } \
  INTERPOSE void end() { Ignore(Entry(), -1); }

IGNORING(AnnotateIgnoreReadsBegin, AnnotateIgnoreReadsEnd)
IGNORING(AnnotateIgnoreWritesBegin, AnnotateIgnoreWritesEnd)
IGNORING(__tsan_ignore_thread_begin, __tsan_ignore_thread_end)

// These say nothing that the runtime needs, whatever their arguments.
#define UNHEEDED(name) \
  INTERPOSE void name() {}

UNHEEDED(__tsan_mutex_create)
UNHEEDED(__tsan_mutex_destroy)
UNHEEDED(__tsan_mutex_pre_lock)
UNHEEDED(__tsan_mutex_post_unlock)
UNHEEDED(__tsan_mutex_pre_signal)
UNHEEDED(__tsan_mutex_post_signal)
UNHEEDED(__tsan_mutex_pre_divert)
UNHEEDED(__tsan_mutex_post_divert)
UNHEEDED(AnnotateThreadName)

}  // namespace lockstep
