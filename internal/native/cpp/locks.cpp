// Mutexes of every kind. Their state is kept in their own memory, where a constructor resets it.
#include "locks.h"

#include <cstdio>

#include "clocks.h"
#include "real.h"
#include "report.h"
#include "scheduler.h"

namespace lockstep {
namespace {

// A deadline that has passed makes a lock a try.
constexpr Nanoseconds kTry = -1;

int OwnerMark() { return static_cast<int>(running->id) + 1; }
int Refusal(Nanoseconds deadline) { return deadline == kTry ? EBUSY : ETIMEDOUT; }
int TypeOf(const pthread_mutex_t* mutex) { return mutex->__data.__kind & 3; }

bool IsRobust(const pthread_mutex_t* mutex) { return (mutex->__data.__kind & 16) != 0; }

bool ChecksOwner(const pthread_mutex_t* mutex) {
  return TypeOf(mutex) == PTHREAD_MUTEX_RECURSIVE || TypeOf(mutex) == PTHREAD_MUTEX_ERRORCHECK;
}

// Take waits until a lock is free, and reports whether it is.
bool Take(const volatile void* address, bool shared_hold, Condition is_free, Nanoseconds deadline) {
  Object* lock = ObjectAt(address, kMutex);
  const Kind waiting = shared_hold ? Kind::kReadLock : Kind::kLock;
  const Kind trying = shared_hold ? Kind::kTryReadLock : Kind::kTryLock;
  if (!StepOn(address, {deadline == kTry ? trying : waiting, lock, is_free, deadline})) {
    NoteReadOnly();
    Describe("fails");
    return false;
  }
  running->Acquire(lock->released);
  return true;
}

void StepToUnlock(const volatile void* address) { StepOn(address, {Kind::kUnlock, ObjectAt(address, kMutex)}); }

// Readers leave what they know at the lock's second byte, which only writers acquire.
VectorClock& ReleasedByReaders(pthread_rwlock_t* lock) {
  return ObjectAt(reinterpret_cast<char*>(lock) + 1, kMutex)->released;
}

int LockForReading(pthread_rwlock_t* lock, Nanoseconds deadline) {
  if (lock->__data.__cur_writer == OwnerMark() && deadline != kTry) return EDEADLK;
  if (!Take(
          lock, true, [lock] { return lock->__data.__cur_writer == 0; }, deadline))
    return Refusal(deadline);
  lock->__data.__readers++;
  return 0;
}

int LockForWriting(pthread_rwlock_t* lock, Nanoseconds deadline) {
  if (lock->__data.__cur_writer == OwnerMark() && deadline != kTry) return EDEADLK;
  const auto is_free = [lock] { return lock->__data.__cur_writer == 0 && lock->__data.__readers == 0; };
  if (!Take(lock, false, is_free, deadline)) return Refusal(deadline);
  lock->__data.__cur_writer = OwnerMark();
  running->Acquire(ReleasedByReaders(lock));
  return 0;
}

// A spin lock is free at 0, as after pthread_spin_init below.
int LockSpinLock(pthread_spinlock_t* lock, Nanoseconds deadline) {
  if (!Take(
          lock, false, [lock] { return *lock == 0; }, deadline))
    return EBUSY;
  *lock = OwnerMark();
  return 0;
}

// The library's own lock of a stream is never held from one step to the next, so these stand in for it.
struct StreamLocks {
  Map<pthread_mutex_t> by_stream;
};

pthread_mutex_t* LockOf(FILE* stream) {
  const pthread_mutex_t fresh = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
  return &Global<StreamLocks>().by_stream.try_emplace(reinterpret_cast<uintptr_t>(stream), fresh).first->second;
}

}  // namespace

bool StepOn(const volatile void* address, const Operation& operation) {
  const bool ready = Step(operation);
  Access(address, 1, Use::kAtomicRead);
  return ready;
}

int LockMutex(pthread_mutex_t* mutex, Nanoseconds deadline) {
  auto& state = mutex->__data;
  if (state.__owner == OwnerMark() && ChecksOwner(mutex)) {
    if (TypeOf(mutex) == PTHREAD_MUTEX_ERRORCHECK) return deadline == kTry ? EBUSY : EDEADLK;
    state.__count++;
    return 0;
  }
  const Window window = running->glances.Open();
  if (!Take(
          mutex, false, [&state] { return state.__owner == 0; }, deadline))
    return Refusal(deadline);
  state.__owner = OwnerMark();
  state.__count = 1;
  running->mutexes_held++;
  running->took_robust_mutex = running->took_robust_mutex || IsRobust(mutex);
  running->latest_mutex = ObjectAt(mutex, kMutex);
  running->latest_mutex->window = window;
  running->latest_mutex->stands_for = nullptr;
  return 0;
}

int ReleaseMutex(pthread_mutex_t* mutex) {
  auto& state = mutex->__data;
  if (state.__owner != OwnerMark() && ChecksOwner(mutex)) return EPERM;
  if (state.__count > 1) {
    state.__count--;
    return 0;
  }
  state.__owner = 0;
  state.__count = 0;
  running->mutexes_held--;
  Object* own = ObjectAt(mutex, kMutex);
  if (running->latest_mutex == own) running->latest_mutex = nullptr;
  running->Release(own->released);
  return 0;
}

// LOCKS defines the four ways to take one kind of lock.
// NOLINTBEGIN(bugprone-macro-parentheses): Type is a type
#define LOCKS(family, verb, Type, take)                                                                   \
  INTERPOSE int family##_##verb(Type* lock) noexcept {                                                    \
    const Entry entry;                                                                                    \
    return entry ? take(lock, kNever) : REAL(family##_##verb)(lock);                                      \
  }                                                                                                       \
  INTERPOSE int family##_try##verb(Type* lock) noexcept {                                                 \
    const Entry entry;                                                                                    \
    return entry ? take(lock, kTry) : REAL(family##_try##verb)(lock);                                     \
  }                                                                                                       \
  INTERPOSE int family##_timed##verb(Type* lock, const timespec* time) noexcept {                         \
    const Entry entry;                                                                                    \
    return entry ? take(lock, DeadlineOf(CLOCK_REALTIME, time)) : REAL(family##_timed##verb)(lock, time); \
  }                                                                                                       \
  INTERPOSE int family##_clock##verb(Type* lock, clockid_t clock, const timespec* time) noexcept {        \
    const Entry entry;                                                                                    \
    return entry ? take(lock, DeadlineOf(clock, time)) : REAL(family##_clock##verb)(lock, clock, time);   \
  }
// NOLINTEND(bugprone-macro-parentheses)

LOCKS(pthread_mutex, lock, pthread_mutex_t, LockMutex)
LOCKS(pthread_rwlock, rdlock, pthread_rwlock_t, LockForReading)
LOCKS(pthread_rwlock, wrlock, pthread_rwlock_t, LockForWriting)

INTERPOSE int pthread_mutex_unlock(pthread_mutex_t* mutex) noexcept {
  const Entry entry;
  if (!entry) return REAL(pthread_mutex_unlock)(mutex);
  if (mutex->__data.__count > 1) return ReleaseMutex(mutex);
  const Object* own = ObjectAt(mutex, kMutex);
  if (Object* inner = running->latest_mutex; inner != nullptr && inner != own) {
    inner->window = own->window;
    inner->stands_for = mutex;
  } else if (running->trial.mutex == mutex && Now() < running->trial.deadline) {
    FailUnlessIgnored(Failure::kLostWakeUp);
  }
  StepToUnlock(mutex);
  running->glances.Close(own->window);
  return ReleaseMutex(mutex);
}

INTERPOSE void flockfile(FILE* stream) noexcept {
  const Entry entry;
  if (!entry) return REAL(flockfile)(stream);
  LockMutex(LockOf(stream), kNever);
}

INTERPOSE int ftrylockfile(FILE* stream) noexcept {
  const Entry entry;
  return entry ? LockMutex(LockOf(stream), kTry) : REAL(ftrylockfile)(stream);
}

INTERPOSE void funlockfile(FILE* stream) noexcept {
  const Entry entry;
  if (!entry) return REAL(funlockfile)(stream);
  StepToUnlock(LockOf(stream));
  ReleaseMutex(LockOf(stream));
}

INTERPOSE int pthread_rwlock_unlock(pthread_rwlock_t* lock) noexcept {
  const Entry entry;
  if (!entry) return REAL(pthread_rwlock_unlock)(lock);
  StepToUnlock(lock);
  if (lock->__data.__cur_writer != 0) {
    lock->__data.__cur_writer = 0;
    running->Release(ObjectAt(lock, kMutex)->released);
  } else {
    lock->__data.__readers--;
    running->Release(ReleasedByReaders(lock));
  }
  return 0;
}

INTERPOSE int pthread_spin_init(pthread_spinlock_t* lock, int between_processes) noexcept {
  if (!Entry()) return REAL(pthread_spin_init)(lock, between_processes);
  *lock = 0;
  return 0;
}

INTERPOSE int pthread_spin_lock(pthread_spinlock_t* lock) noexcept {
  const Entry entry;
  return entry ? LockSpinLock(lock, kNever) : REAL(pthread_spin_lock)(lock);
}

INTERPOSE int pthread_spin_trylock(pthread_spinlock_t* lock) noexcept {
  const Entry entry;
  return entry ? LockSpinLock(lock, kTry) : REAL(pthread_spin_trylock)(lock);
}

INTERPOSE int pthread_spin_unlock(pthread_spinlock_t* lock) noexcept {
  const Entry entry;
  if (!entry) return REAL(pthread_spin_unlock)(lock);
  StepToUnlock(lock);
  *lock = 0;
  running->Release(ObjectAt(lock, kMutex)->released);
  return 0;
}

}  // namespace lockstep
