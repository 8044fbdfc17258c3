#include "fiber.h"

#include <linux/futex.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>

#include "arena.h"
#include "real.h"

namespace lockstep {
namespace {

constexpr size_t kUsualStackBytes = size_t{8} << 20;
// What a lender may use of its stack, below the frame in which it lends the rest.
constexpr size_t kLenderBytes = 2048;
constexpr int kReadyFibers = 3;

struct ReadyFibers {
  Vector<Fiber*> fibers;
};

struct Loan {
  Fiber* fiber;
  decltype(&syscall) system_call;  // found beforehand, since the search takes much stack
  uint32_t made;
};

#if defined(__x86_64__)
void* ThreadPointer() { return reinterpret_cast<void*>(pthread_self()); }

void SetThreadPointer(void* pointer) {
  constexpr unsigned long kHasInstruction = 2;  // HWCAP2_FSGSBASE
  constexpr int kSetFs = 0x1002;                // ARCH_SET_FS
  if ((getauxval(AT_HWCAP2) & kHasInstruction) != 0) {
    asm volatile("wrfsbase %0" : : "r"(pointer) : "memory");
  } else {
    REAL(syscall)(SYS_arch_prctl, kSetFs, pointer);
  }
}
#elif defined(__aarch64__)
void* ThreadPointer() { return __builtin_thread_pointer(); }

void SetThreadPointer(void* pointer) { asm volatile("msr tpidr_el0, %0" : : "r"(pointer) : "memory"); }
#else
#error "lockstep c++ supports x86-64 and AArch64"
#endif

void* Lend(void* argument) {
  Loan* loan = static_cast<Loan*>(argument);
  const auto system_call = loan->system_call;
  loan->fiber->thread_pointer = ThreadPointer();
  loan->fiber->stack_end = static_cast<char*>(__builtin_frame_address(0)) - kLenderBytes;
  __atomic_store_n(&loan->made, 1, __ATOMIC_RELEASE);
  system_call(SYS_futex, &loan->made, FUTEX_WAKE_PRIVATE, 1);
  for (uint32_t never = 0;;) system_call(SYS_futex, &never, FUTEX_WAIT_PRIVATE, 0, nullptr);
}

void FindStackStart(Fiber* fiber) {
  pthread_attr_t attributes;
  void* start = nullptr;
  size_t size = 0;
  if (pthread_getattr_np(fiber->handle, &attributes) != 0) GiveUp("the system does not say where a stack is");
  pthread_attr_getstack(&attributes, &start, &size);
  pthread_attr_destroy(&attributes);
  fiber->stack_start = static_cast<char*>(start);
}

Fiber* Borrow(size_t stack_bytes) {
  // The lender may wake this word after it is out of use, so it is never freed.
  Loan* loan = Make<Loan>();
  *loan = {Make<Fiber>(), REAL(syscall), 0};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);  // a handler would run over the lent stack
  const int error = REAL(pthread_create)(&loan->fiber->handle, &attributes, Lend, loan);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  pthread_attr_destroy(&attributes);
  if (error != 0) GiveUp("the system refuses another thread");
  while (__atomic_load_n(&loan->made, __ATOMIC_ACQUIRE) == 0) {
    loan->system_call(SYS_futex, &loan->made, FUTEX_WAIT_PRIVATE, 0, nullptr);
  }
  FindStackStart(loan->fiber);
  return loan->fiber;
}

}  // namespace

Fiber* AdoptMainThread() {
  Fiber* fiber = Make<Fiber>();
  fiber->handle = pthread_self();
  fiber->thread_pointer = ThreadPointer();
  fiber->stack_end = static_cast<char*>(__builtin_frame_address(0)) + kLenderBytes;
  fiber->stack_start = fiber->stack_end - kUsualStackBytes;
  return fiber;
}

void KeepFibersReady() {
  for (int count = 0; count < kReadyFibers; count++) Global<ReadyFibers>().fibers.push_back(Borrow(kUsualStackBytes));
}

Fiber* NewFiber(size_t stack_bytes, void (*body)()) {
  Vector<Fiber*>& ready = Global<ReadyFibers>().fibers;
  Fiber* fiber = nullptr;
  if (stack_bytes <= kUsualStackBytes && !ready.empty()) {
    fiber = ready.back();
    ready.pop_back();
  } else {
    fiber = Borrow(std::max(stack_bytes, kUsualStackBytes));
  }
  getcontext(&fiber->context);
  fiber->context.uc_stack = {fiber->stack_start, 0, static_cast<size_t>(fiber->stack_end - fiber->stack_start)};
  fiber->context.uc_link = nullptr;
  makecontext(&fiber->context, body, 0);
  return fiber;
}

void Switch(Fiber* from, Fiber* to) {
  SetThreadPointer(to->thread_pointer);
  swapcontext(&from->context, &to->context);
}

}  // namespace lockstep
