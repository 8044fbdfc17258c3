// Starting, ending and joining threads.
#include <pthread.h>
#include <sched.h>
#include <unistd.h>
#include <unwind.h>

#include <climits>

#include "clocks.h"
#include "real.h"
#include "scheduler.h"
#include "server.h"
#include "shadow.h"

namespace lockstep {
namespace {

using Destructor = void (*)(void*);

struct Life {
  void* (*body)(void*);
  void* argument;
  void* result;
  Object end;
  Thread* thread;
  Vector<std::pair<Destructor, void*>> thread_locals;  // in the order of their construction
  _Unwind_Exception exit;
};

struct Lives {
  Map<Life*> by_handle;
  Map<Destructor> of_keys;
};

Life* LifeOf(pthread_t handle) {
  Map<Life*>& lives = Global<Lives>().by_handle;
  const auto found = lives.find(handle);
  return found == lives.end() ? nullptr : found->second;
}

// RunKeyDestructors reports whether there was any to run.
bool RunKeyDestructors() {
  bool ran = false;
  const Map<Destructor> destructors = Global<Lives>().of_keys;  // one may add a key
  for (const auto& [key, destructor] : destructors) {
    if (void* value = pthread_getspecific(key); value != nullptr && destructor != nullptr) {
      pthread_setspecific(key, nullptr);
      const Exit exit;
      destructor(value);
      ran = true;
    }
  }
  return ran;
}

[[noreturn]] void Finish(Life* life) {
  inside = true;
  while (!life->thread_locals.empty()) {
    const auto [destructor, object] = life->thread_locals.back();
    life->thread_locals.pop_back();
    const Exit exit;
    destructor(object);
  }
  for (int round = 0; round < PTHREAD_DESTRUCTOR_ITERATIONS && RunKeyDestructors(); round++) {
  }
  running->Release(life->end.released);
  EndThread();
}

void Begin() {
  self = running;
  Life* life = LifeOf(pthread_self());
  inside = false;
  life->result = life->body(life->argument);
  Finish(life);
}

_Unwind_Reason_Code FinishAtStackEnd(int /*version*/, _Unwind_Action actions, _Unwind_Exception_Class /*class*/,
                                     _Unwind_Exception* /*exit*/, _Unwind_Context* /*frame*/, void* life) {
  if ((actions & _UA_END_OF_STACK) != 0) Finish(static_cast<Life*>(life));
  return _URC_NO_REASON;
}

int Join(pthread_t handle, void** result, Nanoseconds deadline, int late_error) {
  Life* life = LifeOf(handle);
  if (life == nullptr) GiveUp("it joins a thread that it did not start");
  if (life->thread == running) return EDEADLK;
  if (!Step({Kind::kJoin, &life->end, [life] { return life->thread->done; }, deadline})) return late_error;
  running->Acquire(life->end.released);
  if (result != nullptr) *result = life->result;
  return 0;
}

}  // namespace

INTERPOSE int pthread_create(pthread_t* handle, const pthread_attr_t* attributes, void* (*body)(void*),
                             void* argument) noexcept {
  const Entry entry;
  if (!entry) return REAL(pthread_create)(handle, attributes, body, argument);
  Serve();
  size_t stack_bytes = 0;
  if (attributes != nullptr) pthread_attr_getstacksize(attributes, &stack_bytes);
  Life* life = Make<Life>();
  life->body = body;
  life->argument = argument;
  life->thread = AddThread(NewFiber(stack_bytes, Begin));
  life->end.noun = "thread";
  life->end.address = life->thread->id;
  *handle = life->thread->fiber->handle;
  Global<Lives>().by_handle[*handle] = life;
  return 0;
}

INTERPOSE int pthread_join(pthread_t handle, void** result) {
  const Entry entry;
  return entry ? Join(handle, result, kNever, 0) : REAL(pthread_join)(handle, result);
}

INTERPOSE int pthread_tryjoin_np(pthread_t handle, void** result) noexcept {
  const Entry entry;
  return entry ? Join(handle, result, 0, EBUSY) : REAL(pthread_tryjoin_np)(handle, result);
}

INTERPOSE int pthread_timedjoin_np(pthread_t handle, void** result, const timespec* deadline) {
  const Entry entry;
  if (!entry) return REAL(pthread_timedjoin_np)(handle, result, deadline);
  return Join(handle, result, DeadlineOf(CLOCK_REALTIME, deadline), ETIMEDOUT);
}

INTERPOSE void pthread_exit(void* result) {
  Life* life = nullptr;
  if (const Entry entry; entry) {
    life = LifeOf(pthread_self());
    if (life == nullptr) EndThread();  // main
    life->result = result;
  }
  if (life == nullptr) REAL(pthread_exit)(result);
  _Unwind_ForcedUnwind(&life->exit, FinishAtStackEnd, life);
  GiveUp("pthread_exit cannot unwind its stack");
}

extern "C" int __cxa_thread_atexit_impl(Destructor destructor, void* object, void* module);

INTERPOSE int __cxa_thread_atexit_impl(Destructor destructor, void* object, void* module) {
  const Entry entry;
  Life* life = entry ? LifeOf(pthread_self()) : nullptr;
  if (life == nullptr) return REAL(__cxa_thread_atexit_impl)(destructor, object, module);
  life->thread_locals.emplace_back(destructor, object);
  return 0;
}

INTERPOSE int pthread_key_create(pthread_key_t* key, Destructor destructor) noexcept {
  const Entry entry;
  const int error = REAL(pthread_key_create)(key, destructor);
  if (entry && error == 0) Global<Lives>().of_keys[*key] = destructor;
  return error;
}

INTERPOSE pid_t gettid() noexcept {
  constexpr pid_t kBeyondReal = 1 << 23;
  const Entry entry;
  return entry && running->id != 0 ? kBeyondReal + static_cast<pid_t>(running->id) : REAL(gettid)();
}

INTERPOSE int sched_yield() noexcept {
  const Entry entry;
  if (!entry) return REAL(sched_yield)();
  Step({Kind::kYield});
  return 0;
}

// These would act on the thread that lent its storage, and change nothing that lockstep models.
INTERPOSE int pthread_detach(pthread_t handle) noexcept { return Entry() ? 0 : REAL(pthread_detach)(handle); }

INTERPOSE int pthread_setaffinity_np(pthread_t handle, size_t size, const cpu_set_t* processors) noexcept {
  return Entry() ? 0 : REAL(pthread_setaffinity_np)(handle, size, processors);
}

INTERPOSE int sched_setaffinity(pid_t process, size_t size, const cpu_set_t* processors) noexcept {
  return Entry() ? 0 : REAL(sched_setaffinity)(process, size, processors);
}

INTERPOSE int pthread_setschedparam(pthread_t handle, int policy, const sched_param* parameters) noexcept {
  return Entry() ? 0 : REAL(pthread_setschedparam)(handle, policy, parameters);
}

INTERPOSE int pthread_setname_np(pthread_t handle, const char* name) noexcept {
  return REAL(pthread_setname_np)(Entry() ? pthread_self() : handle, name);
}

INTERPOSE int sched_getcpu() noexcept { return Entry() ? 0 : REAL(sched_getcpu)(); }

}  // namespace lockstep
