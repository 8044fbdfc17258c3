// Starting, ending and joining threads.
#include <pthread.h>
#include <sched.h>
#include <unistd.h>
#include <unwind.h>

#include <climits>
#include <cstring>

#include "clocks.h"
#include "memory_model.h"
#include "real.h"
#include "scheduler.h"
#include "server.h"
#include "shadow.h"

namespace lockstep {
namespace {

struct Life {
  void* (*body)(void*);
  void* argument;
  void* result;
  Object end;
  Thread* thread;
  Vector<std::pair<Destructor, void*>> thread_locals;  // in the order of their construction
  _Unwind_Exception exit;
  char name[16];
  bool readies_future;  // at its exit, from a key's destructor
};

struct Lives {
  Map<Life*> by_handle;
};

// A library may make a key before lockstep has control.
Destructor key_destructors[PTHREAD_KEYS_MAX];

Life* AddLife(Thread* thread) {
  Life* life = Make<Life>();
  life->thread = thread;
  life->end.noun = "thread";
  life->end.address = thread->id;
  Global<Lives>().by_handle[thread->fiber->handle] = life;
  return life;
}

Life* LifeOf(pthread_t handle) {
  Map<Life*>& lives = Global<Lives>().by_handle;
  if (lives.empty()) AddLife(running);  // main
  const auto found = lives.find(handle);
  if (found == lives.end()) GiveUp("it uses a thread that it did not start");
  return found->second;
}

int Pin(Thread* thread, size_t size, const cpu_set_t* processors) {
  if (CPU_COUNT_S(size, processors) == 0) return EINVAL;
  thread->processor = 0;
  while (!CPU_ISSET_S(thread->processor, size, processors)) thread->processor++;
  return 0;
}

// RunKeyDestructors reports whether there was any to run.
bool RunKeyDestructors() {
  bool ran = false;
  for (pthread_key_t key = 0; key < PTHREAD_KEYS_MAX; key++) {
    const Destructor destructor = key_destructors[key];
    if (void* value = destructor == nullptr ? nullptr : pthread_getspecific(key)) {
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
  if (life->readies_future) ReleaseForLibrary();
  for (int round = 0; round < PTHREAD_DESTRUCTOR_ITERATIONS && RunKeyDestructors(); round++) {
  }
  if (running->took_robust_mutex && running->mutexes_held > 0) GiveUp("a thread ends while it holds a robust mutex");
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
  const Life* parent = LifeOf(pthread_self());
  Life* life = AddLife(AddThread(NewFiber(stack_bytes, Begin)));
  life->body = body;
  life->argument = argument;
  memcpy(life->name, parent->name, sizeof(life->name));
  *handle = life->thread->fiber->handle;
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
    life->result = result;
  }
  if (life == nullptr) REAL(pthread_exit)(result);
  _Unwind_ForcedUnwind(&life->exit, FinishAtStackEnd, life);
  GiveUp("pthread_exit cannot unwind its stack");
}

extern "C" int __cxa_thread_atexit_impl(Destructor destructor, void* object, void* module);

INTERPOSE int __cxa_thread_atexit_impl(Destructor destructor, void* object, void* module) {
  const Entry entry;
  if (!entry || running->id == 0) return REAL(__cxa_thread_atexit_impl)(destructor, object, module);
  LifeOf(pthread_self())->thread_locals.emplace_back(destructor, object);
  return 0;
}

INTERPOSE int pthread_key_create(pthread_key_t* key, Destructor destructor) noexcept {
  const int error = REAL(pthread_key_create)(key, destructor);
  if (error == 0) key_destructors[*key] = destructor;
  return error;
}

// This is the part of libstdc++'s promise::set_value_at_thread_exit that is in the library.
extern "C" __attribute__((weak)) void __real__ZNSt13__future_base13_State_baseV211_Make_ready6_M_setEv(void* ready);

HOOK void __wrap__ZNSt13__future_base13_State_baseV211_Make_ready6_M_setEv(void* ready) {
  if (const Entry entry; entry) LifeOf(pthread_self())->readies_future = true;
  __real__ZNSt13__future_base13_State_baseV211_Make_ready6_M_setEv(ready);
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

// These would act on the thread that lent its storage, or on the one that runs them all.
INTERPOSE int pthread_detach(pthread_t handle) noexcept { return Entry() ? 0 : REAL(pthread_detach)(handle); }

INTERPOSE int pthread_setaffinity_np(pthread_t handle, size_t size, const cpu_set_t* processors) noexcept {
  const Entry entry;
  return entry ? Pin(LifeOf(handle)->thread, size, processors) : REAL(pthread_setaffinity_np)(handle, size, processors);
}

INTERPOSE int sched_setaffinity(pid_t process, size_t size, const cpu_set_t* processors) noexcept {
  if (!Entry()) return REAL(sched_setaffinity)(process, size, processors);
  errno = Pin(running, size, processors);
  return errno == 0 ? 0 : -1;
}

INTERPOSE int pthread_setschedparam(pthread_t handle, int policy, const sched_param* parameters) noexcept {
  return Entry() ? 0 : REAL(pthread_setschedparam)(handle, policy, parameters);
}

INTERPOSE int pthread_setname_np(pthread_t handle, const char* name) noexcept {
  const Entry entry;
  if (!entry) return REAL(pthread_setname_np)(handle, name);
  if (strlen(name) >= sizeof(Life::name)) return ERANGE;
  memcpy(LifeOf(handle)->name, name, strlen(name) + 1);
  return 0;
}

INTERPOSE int pthread_getname_np(pthread_t handle, char* name, size_t size) noexcept {
  const Entry entry;
  if (!entry) return REAL(pthread_getname_np)(handle, name, size);
  if (size < sizeof(Life::name)) return ERANGE;
  memcpy(name, LifeOf(handle)->name, sizeof(Life::name));
  return 0;
}

INTERPOSE int sched_getcpu() noexcept { return Entry() ? running->processor : REAL(sched_getcpu)(); }

}  // namespace lockstep
