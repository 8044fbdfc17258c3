// The program's threads all run on one thread of the system, so that a switch costs no wake-up.
//
// Each borrows the stack and the thread-local storage of a real thread that sleeps for ever.
// So thread_local, errno, exceptions and pthread_self work as they do on real threads.
#pragma once

#include <pthread.h>
#include <ucontext.h>

#include <cstddef>

namespace lockstep {

struct Fiber {
  pthread_t handle;
  void* thread_pointer;
  char* stack_start;
  char* stack_end;
  ucontext_t context;
};

// AdoptMainThread returns the fiber of the thread that the process began with.
Fiber* AdoptMainThread();
// KeepFibersReady makes a few before the process forks, where every run gets them for nothing.
void KeepFibersReady();
// NewFiber returns one that will call body, which must not return.
Fiber* NewFiber(size_t stack_bytes, void (*body)());
void Switch(Fiber* from, Fiber* to);

}  // namespace lockstep
