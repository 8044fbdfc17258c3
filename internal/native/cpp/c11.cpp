// C11's threads. The C library builds them on POSIX threads too, but by calls that cannot be taken over.
#include <pthread.h>
#include <sched.h>
#include <threads.h>

#include <cerrno>
#include <cstdint>
#include <ctime>

#include "real.h"

namespace lockstep {
namespace {

int StatusOf(int error) {
  if (error == EBUSY) return thrd_busy;
  if (error == ETIMEDOUT) return thrd_timedout;
  return error == 0 ? thrd_success : thrd_error;
}

pthread_mutex_t* Posix(mtx_t* mutex) { return reinterpret_cast<pthread_mutex_t*>(mutex); }
pthread_cond_t* Posix(cnd_t* condition) { return reinterpret_cast<pthread_cond_t*>(condition); }

}  // namespace

// An int is returned in the register that a pointer would be.
INTERPOSE int thrd_create(thrd_t* thread, thrd_start_t body, void* argument) {
  return StatusOf(
      pthread_create(thread, nullptr, reinterpret_cast<void* (*)(void*)>(reinterpret_cast<void*>(body)), argument));
}

INTERPOSE int thrd_join(thrd_t thread, int* result) {
  void* returned = nullptr;
  const int error = pthread_join(thread, &returned);
  if (result != nullptr) *result = static_cast<int>(reinterpret_cast<intptr_t>(returned));
  return StatusOf(error);
}

INTERPOSE void thrd_exit(int result) { pthread_exit(reinterpret_cast<void*>(intptr_t{result})); }
INTERPOSE int thrd_detach(thrd_t thread) { return StatusOf(pthread_detach(thread)); }
INTERPOSE int thrd_sleep(const timespec* span, timespec* left) { return nanosleep(span, left); }
INTERPOSE void thrd_yield() { sched_yield(); }
INTERPOSE int tss_create(tss_t* key, tss_dtor_t destructor) { return StatusOf(pthread_key_create(key, destructor)); }
INTERPOSE void call_once(once_flag* once, void (*routine)()) { pthread_once(&once->__data, routine); }

INTERPOSE int mtx_lock(mtx_t* mutex) { return StatusOf(pthread_mutex_lock(Posix(mutex))); }
INTERPOSE int mtx_trylock(mtx_t* mutex) { return StatusOf(pthread_mutex_trylock(Posix(mutex))); }
INTERPOSE int mtx_unlock(mtx_t* mutex) { return StatusOf(pthread_mutex_unlock(Posix(mutex))); }
INTERPOSE int mtx_timedlock(mtx_t* mutex, const timespec* time) {
  return StatusOf(pthread_mutex_timedlock(Posix(mutex), time));
}

INTERPOSE int cnd_signal(cnd_t* condition) { return StatusOf(pthread_cond_signal(Posix(condition))); }
INTERPOSE int cnd_broadcast(cnd_t* condition) { return StatusOf(pthread_cond_broadcast(Posix(condition))); }
INTERPOSE int cnd_wait(cnd_t* condition, mtx_t* mutex) {
  return StatusOf(pthread_cond_wait(Posix(condition), Posix(mutex)));
}
INTERPOSE int cnd_timedwait(cnd_t* condition, mtx_t* mutex, const timespec* time) {
  return StatusOf(pthread_cond_timedwait(Posix(condition), Posix(mutex), time));
}

}  // namespace lockstep
