// Calls after which a verdict would mean nothing: what they start runs on real time, or beyond control.
#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "real.h"
#include "scheduler.h"

namespace lockstep {

// ESCAPE defines a call, given its parameters and the same as arguments.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define ESCAPE(reason, Result, name, parameters, arguments)              \
  INTERPOSE Result name parameters {                                     \
    if (const Entry entry; entry) GiveUp("it calls " #name ", " reason); \
    return REAL(name) arguments;                                         \
  }
// NOLINTEND(bugprone-macro-parentheses)

#define PROCESS "which starts a process"
#define SIGNAL "and lockstep does not control signals"
#define TIMER "whose timer runs on real time"
#define NETWORK "and lockstep does not control networks"

ESCAPE(PROCESS, pid_t, fork, () noexcept, ())
ESCAPE(PROCESS, int, system, (const char* command), (command))
ESCAPE(PROCESS, FILE*, popen, (const char* command, const char* mode), (command, mode))
ESCAPE(PROCESS, int, posix_spawn,
       (pid_t * child, const char* path, const posix_spawn_file_actions_t* actions, const posix_spawnattr_t* attributes,
        char* const* words, char* const* environment),
       (child, path, actions, attributes, words, environment))
ESCAPE(PROCESS, int, posix_spawnp,
       (pid_t * child, const char* path, const posix_spawn_file_actions_t* actions, const posix_spawnattr_t* attributes,
        char* const* words, char* const* environment),
       (child, path, actions, attributes, words, environment))
ESCAPE(SIGNAL, int, pthread_kill, (pthread_t thread, int signal) noexcept, (thread, signal))
ESCAPE(SIGNAL, int, sigwait, (const sigset_t* signals, int* signal), (signals, signal))
ESCAPE("and lockstep does not control cancellation", int, pthread_cancel, (pthread_t thread), (thread))
ESCAPE(TIMER, int, timerfd_create, (int clock, int flags) noexcept, (clock, flags))
ESCAPE(TIMER, int, timer_create, (clockid_t clock, sigevent* event, timer_t* timer) noexcept, (clock, event, timer))
ESCAPE(TIMER, int, setitimer, (int kind, const itimerval* time, itimerval* before) noexcept, (kind, time, before))
ESCAPE(SIGNAL, int, pselect,
       (int count, fd_set* reads, fd_set* writes, fd_set* errors, const timespec* timeout, const sigset_t* signals),
       (count, reads, writes, errors, timeout, signals))
ESCAPE(NETWORK, int, socket, (int domain, int type, int protocol) noexcept, (domain, type, protocol))

// Its last three parameters are optional, and harmless to pass on.
INTERPOSE int clone(int (*body)(void*), void* stack, int flags, void* argument, ...) noexcept {
  if (const Entry entry; entry) GiveUp("it calls clone, " PROCESS);
  void* optional[3];
  va_list arguments;
  va_start(arguments, argument);
  for (void*& each : optional) each = va_arg(arguments, void*);
  va_end(arguments);
  return REAL(clone)(body, stack, flags, argument, optional[0], optional[1], optional[2]);
}

// No function can call vfork and return, and a fork does as well.
INTERPOSE pid_t vfork() noexcept { return fork(); }

}  // namespace lockstep
