// Calls after which a verdict would mean nothing: what they start runs on real time, or beyond control.
#include <pthread.h>
#include <spawn.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <threads.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "real.h"
#include "scheduler.h"

namespace lockstep {

// ESCAPE defines a call, given its parameters and the same as arguments.
#define ESCAPE(reason, Result, name, parameters, arguments)              \
  INTERPOSE Result name parameters {                                     \
    if (const Entry entry; entry) GiveUp("it calls " #name ", " reason); \
    return REAL(name) arguments;                                         \
  }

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
ESCAPE("and lockstep controls only POSIX and C++ threads", int, thrd_create,
       (thrd_t * thread, thrd_start_t body, void* argument), (thread, body, argument))
ESCAPE(TIMER, int, timerfd_create, (int clock, int flags) noexcept, (clock, flags))
ESCAPE(TIMER, int, timer_create, (clockid_t clock, sigevent* event, timer_t* timer) noexcept, (clock, event, timer))
ESCAPE(TIMER, int, setitimer, (int kind, const itimerval* time, itimerval* before) noexcept, (kind, time, before))
ESCAPE("which waits in real time", int, select,
       (int count, fd_set* reads, fd_set* writes, fd_set* errors, timeval* timeout),
       (count, reads, writes, errors, timeout))
ESCAPE(NETWORK, int, socket, (int domain, int type, int protocol) noexcept, (domain, type, protocol))

}  // namespace lockstep
