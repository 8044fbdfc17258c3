// Waiting to be woken: condition variables, futexes, semaphores and barriers.
#include <dlfcn.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdarg>
#include <cstring>

#include "clocks.h"
#include "locks.h"
#include "memory_model.h"
#include "real.h"
#include "report.h"
#include "scheduler.h"

namespace lockstep {
namespace {

constexpr char kCondition[] = "condition";
constexpr uint32_t kAnyMask = FUTEX_BITSET_MATCH_ANY;

// Sleep reports whether the thread was woken before the deadline.
bool Sleep(Kind kind, Object* queue, Nanoseconds deadline, uint32_t mask = kAnyMask) {
  Object::Waiter waiter = {running, mask, false};
  queue->waiters.push_back(&waiter);
  if (Step({kind, queue, [&waiter] { return waiter.woken; }, deadline})) return true;
  queue->waiters.erase(std::find(queue->waiters.begin(), queue->waiters.end(), &waiter));
  Describe("times out");
  return false;
}

// Wake returns how many it woke. Those see all that their waker did, as they do after a real system call.
int Wake(Object* queue, int most, uint32_t mask = kAnyMask) {
  Vector<Object::Waiter*> matching;
  std::copy_if(queue->waiters.begin(), queue->waiters.end(), std::back_inserter(matching),
               [mask](const Object::Waiter* waiter) { return (waiter->mask & mask) != 0; });
  int woken = 0;
  for (; woken < most && !matching.empty(); woken++) {
    const auto chosen =
        matching.begin() + (static_cast<size_t>(most - woken) < matching.size() ? Choose(matching.size()) : 0);
    (*chosen)->woken = true;
    running->Release((*chosen)->thread->clock);
    queue->waiters.erase(std::find(queue->waiters.begin(), queue->waiters.end(), *chosen));
    matching.erase(chosen);
    NoteWrite(true);
  }
  if (woken == 0) Describe("nobody is waiting");
  return woken;
}

int Notify(pthread_cond_t* address, Kind kind, int most) {
  Object* condition = ObjectAt(address, kCondition);
  StepOn(address, {kind, condition});
  running->Release(condition->notified);
  Wake(condition, most);
  return 0;
}

// WaitOn also looks for a lost wake-up that a timeout hides. It suspects one if the thread is about to sleep on what
// it has read, though that has changed and the change has been notified. If nothing else wakes the thread, it then
// returns just before the timeout, as a spurious wake-up may. Should the thread let go of the mutex and not wait
// again, the notification would have made it go on, and pthread_mutex_unlock fails the run.
int WaitOn(pthread_cond_t* address, pthread_mutex_t* mutex, Nanoseconds deadline) {
  constexpr int kLeadsPerTimeout = 16;
  Object* condition = ObjectAt(address, kCondition);
  StepOn(address, {Kind::kEnlist, condition});
  running->trial = {};
  const Object* lock = ObjectAt(mutex, kMutex);
  const void* users_mutex = lock->stands_for != nullptr ? lock->stands_for : mutex;
  const bool is_suspect =
      deadline != kNever && deadline > Now() && running->glances.MissedChange(lock->window, condition->notified);
  const Nanoseconds lead = is_suspect ? (deadline - Now()) / kLeadsPerTimeout : 0;
  if (const int error = ReleaseMutex(mutex); error != 0) return error;
  const bool woken = Sleep(Kind::kConditionWait, condition, deadline - lead);
  LockMutex(mutex, kNever);
  if (woken) return 0;
  if (Now() >= deadline) return ETIMEDOUT;
  running->trial = {users_mutex, deadline, running->return_address, running->calls.Current()};
  return 0;
}

clockid_t ClockOf(const pthread_cond_t* condition) {
  constexpr unsigned kMonotonicFlag = 2;  // as pthread_cond_init records it
  return (condition->__data.__wrefs & kMonotonicFlag) != 0 ? CLOCK_MONOTONIC : CLOCK_REALTIME;
}

int FailWith(int error) {
  errno = error;
  return -1;
}

bool IsInCxxLibrary(uintptr_t address) {
  Dl_info module = {};
  return dladdr(reinterpret_cast<void*>(address), &module) != 0 && strstr(module.dli_fname, "c++.so") != nullptr;
}

long ProgramFutex(uint32_t* word, int operation, uint32_t value, const timespec* timeout, uint32_t mask) {
  Object* futex = ObjectAt(word, "futex");
  const clockid_t clock = (operation & FUTEX_CLOCK_REALTIME) != 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC;
  const int command = operation & FUTEX_CMD_MASK;
  if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET) {
    Step({Kind::kUnpark, futex});
    return Wake(futex, std::max(static_cast<int>(std::min<uint32_t>(value, INT_MAX)), 1),
                command == FUTEX_WAKE ? kAnyMask : mask);
  }
  if (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET)
    GiveUp("it uses a futex operation other than wait and wake");
  // Some C++ libraries guard atomic::wait with atomics of their own. Those are unseen, and rule out a stale value.
  const bool must_look_again = running->read_stale && IsInCxxLibrary(running->return_address);
  Step({Kind::kLoad, futex});
  if (Load(futex, sizeof(*word), __ATOMIC_RELAXED, true) != value || must_look_again) return FailWith(EAGAIN);
  const bool woken = command == FUTEX_WAIT ? Sleep(Kind::kPark, futex, DeadlineAfter(timeout))
                                           : Sleep(Kind::kPark, futex, DeadlineOf(clock, timeout), mask);
  return woken ? 0 : FailWith(ETIMEDOUT);
}

// A semaphore's count is the library's, whose calls that do not wait are safe to use.
int TakePermit(sem_t* address, Nanoseconds deadline, int late_error) {
  Object* semaphore = ObjectAt(address, "semaphore");
  const auto has_permit = [address] {
    int count = 0;
    return sem_getvalue(address, &count) == 0 && count > 0;
  };
  if (!StepOn(address, {Kind::kPark, semaphore, has_permit, deadline})) {
    NoteReadOnly();
    Describe("gets no permit");
    return FailWith(late_error);
  }
  running->Acquire(semaphore->released);
  NoteWrite(true);
  return REAL(sem_trywait)(address);
}

}  // namespace

INTERPOSE int pthread_cond_signal(pthread_cond_t* condition) noexcept {
  const Entry entry;
  return entry ? Notify(condition, Kind::kSignal, 1) : REAL(pthread_cond_signal)(condition);
}

INTERPOSE int pthread_cond_broadcast(pthread_cond_t* condition) noexcept {
  const Entry entry;
  return entry ? Notify(condition, Kind::kBroadcast, INT_MAX) : REAL(pthread_cond_broadcast)(condition);
}

// Threads that outlive main often use its global condition variables to the end, and come to no harm.
INTERPOSE int pthread_cond_destroy(pthread_cond_t* condition) noexcept {
  if (const Entry entry; entry && shared->ended != kExiting) Access(condition, 1, Use::kWrite);
  return REAL(pthread_cond_destroy)(condition);
}

INTERPOSE int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  const Entry entry;
  return entry ? WaitOn(condition, mutex, kNever) : REAL(pthread_cond_wait)(condition, mutex);
}

INTERPOSE int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* time) {
  const Entry entry;
  if (!entry) return REAL(pthread_cond_timedwait)(condition, mutex, time);
  return WaitOn(condition, mutex, DeadlineOf(ClockOf(condition), time));
}

INTERPOSE int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                                     const timespec* time) {
  const Entry entry;
  if (!entry) return REAL(pthread_cond_clockwait)(condition, mutex, clock, time);
  return WaitOn(condition, mutex, DeadlineOf(clock, time));
}

// The C++ library reaches futexes this way, for futures, latches and atomic waits.
INTERPOSE long syscall(long number, ...) noexcept {
  long words[6];
  va_list arguments;
  va_start(arguments, number);
  for (long& word : words) word = va_arg(arguments, long);
  va_end(arguments);
  if (number == SYS_gettid) return gettid();
  if (number == SYS_sched_yield) return sched_yield();
  if (const Entry entry; entry && number == SYS_futex) {
    return ProgramFutex(reinterpret_cast<uint32_t*>(words[0]), static_cast<int>(words[1]), words[2],
                        reinterpret_cast<const timespec*>(words[3]), words[5]);
  }
  if (number == SYS_membarrier && Entry()) {
    GiveUp("it calls membarrier, which orders other threads in a way that lockstep does not model");
  }
  return REAL(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

INTERPOSE int sem_wait(sem_t* semaphore) {
  const Entry entry;
  return entry ? TakePermit(semaphore, kNever, 0) : REAL(sem_wait)(semaphore);
}

INTERPOSE int sem_trywait(sem_t* semaphore) noexcept {
  const Entry entry;
  return entry ? TakePermit(semaphore, 0, EAGAIN) : REAL(sem_trywait)(semaphore);
}

INTERPOSE int sem_timedwait(sem_t* semaphore, const timespec* time) {
  const Entry entry;
  return entry ? TakePermit(semaphore, DeadlineOf(CLOCK_REALTIME, time), ETIMEDOUT)
               : REAL(sem_timedwait)(semaphore, time);
}

INTERPOSE int sem_clockwait(sem_t* semaphore, clockid_t clock, const timespec* time) {
  const Entry entry;
  return entry ? TakePermit(semaphore, DeadlineOf(clock, time), ETIMEDOUT)
               : REAL(sem_clockwait)(semaphore, clock, time);
}

INTERPOSE int sem_post(sem_t* address) noexcept {
  if (const Entry entry; entry) {
    Object* semaphore = ObjectAt(address, "semaphore");
    StepOn(address, {Kind::kUnpark, semaphore});
    running->Release(semaphore->released);
    NoteWrite(true);
  }
  return REAL(sem_post)(address);
}

INTERPOSE int pthread_barrier_init(pthread_barrier_t* address, const pthread_barrierattr_t* attributes,
                                   unsigned size) noexcept {
  if (const Entry entry; entry) ObjectAt(address, "barrier")->size = size;
  return REAL(pthread_barrier_init)(address, attributes, size);
}

INTERPOSE int pthread_barrier_wait(pthread_barrier_t* address) noexcept {
  const Entry entry;
  if (!entry) return REAL(pthread_barrier_wait)(address);
  Object* barrier = ObjectAt(address, "barrier");
  Step({Kind::kEnlist, barrier});
  if (barrier->waiters.size() + 1 < barrier->size) {
    running->Release(barrier->released);
    Sleep(Kind::kConditionWait, barrier, kNever);
    return 0;
  }
  running->Acquire(barrier->released);
  Wake(barrier, INT_MAX);
  return PTHREAD_BARRIER_SERIAL_THREAD;
}

}  // namespace lockstep
