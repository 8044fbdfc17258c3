// Things that are done once: std::call_once, and the initialization of a static local.
#include <pthread.h>

#include <cstdint>

#include "memory_model.h"
#include "real.h"
#include "scheduler.h"

namespace lockstep {
namespace {

// The states of a pthread_once_t, as the library has them.
enum : uint8_t { kNotBegun, kUnderWay, kDone };

// An Attempt lets another thread try, if the routine throws.
class Attempt {
 public:
  explicit Attempt(pthread_once_t* once) : once_(once) { *once_ = kUnderWay; }
  ~Attempt() {
    *once_ = returned_ ? kDone : kNotBegun;
    running->Release(ObjectAt(once_, "once")->released);
    NoteWrite(true);
  }
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;

  void Run(void (*routine)()) {
    const Exit exit;
    routine();
    returned_ = true;
  }

 private:
  pthread_once_t* once_;
  bool returned_ = false;
};

// A guard's first byte says that its static is ready, and the compiler loads that. The second is ours.
uint8_t& UnderWay(int64_t* guard) { return reinterpret_cast<uint8_t*>(guard)[1]; }

Object* GuardAt(int64_t* guard) { return ObjectAt(guard, "static"); }

void EndAttempt(int64_t* guard) {
  UnderWay(guard) = 0;
  running->Release(GuardAt(guard)->released);
  NoteWrite(true);
}

}  // namespace

INTERPOSE int pthread_once(pthread_once_t* once, void (*routine)()) {
  const Entry entry;
  if (!entry) return REAL(pthread_once)(once, routine);
  Object* object = ObjectAt(once, "once");
  if (*once != kDone) Step({Kind::kLock, object, [once] { return *once != kUnderWay; }});
  running->Acquire(object->released);
  if (*once != kDone) Attempt(once).Run(routine);
  return 0;
}

// The names are the C++ library's, whose own declarations use other types.
extern "C" int AcquireGuard(int64_t* guard) asm("__cxa_guard_acquire");
extern "C" void ReleaseGuard(int64_t* guard) asm("__cxa_guard_release");
extern "C" void AbortGuard(int64_t* guard) asm("__cxa_guard_abort");

INTERPOSE int AcquireGuard(int64_t* guard) {
  const Entry entry;
  if (!entry) return REAL_AS(AcquireGuard, "__cxa_guard_acquire")(guard);
  Step({Kind::kLock, GuardAt(guard), [guard] { return UnderWay(guard) == 0; }});
  running->Acquire(GuardAt(guard)->released);
  if (Load(GuardAt(guard), 1, __ATOMIC_ACQUIRE, true) != 0) return 0;
  UnderWay(guard) = 1;
  return 1;
}

INTERPOSE void ReleaseGuard(int64_t* guard) {
  const Entry entry;
  if (!entry) return REAL_AS(ReleaseGuard, "__cxa_guard_release")(guard);
  Store(GuardAt(guard), 1, 1, __ATOMIC_RELEASE, false);
  EndAttempt(guard);
}

INTERPOSE void AbortGuard(int64_t* guard) {
  const Entry entry;
  if (!entry) return REAL_AS(AbortGuard, "__cxa_guard_abort")(guard);
  EndAttempt(guard);
}

}  // namespace lockstep
