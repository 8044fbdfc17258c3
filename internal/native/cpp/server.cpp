#include "server.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <unwind.h>

#include <climits>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <locale>
#include <utility>

#include "real.h"
#include "report.h"
#include "scheduler.h"

namespace lockstep {
namespace {

// lockstep sends this to learn where a run that takes no step is.
constexpr int kWhereSignal = SIGSTKFLT;
constexpr size_t kSignalStackBytes = 128 << 10;
constexpr int kCountedDescriptors = 64;

int descriptors_at_start;

int CountDescriptors() {
  int open = 0;
  for (int descriptor = 0; descriptor < kCountedDescriptors; descriptor++)
    open += fcntl(descriptor, F_GETFD) >= 0 ? 1 : 0;
  return open;
}

void OnSignal(int signal) {
  if (self == nullptr) ReportForeignThread();
  if (signal == kWhereSignal) GiveUp("it takes no step");
  Fail(Failure::kSignal, signal);
}

void CatchSignals() {
  const stack_t stack = {Arena::Take(kSignalStackBytes), 0, kSignalStackBytes};  // for a thread that overflows its own
  sigaltstack(&stack, nullptr);
  struct sigaction action = {};
  action.sa_handler = OnSignal;
  action.sa_flags = SA_ONSTACK;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS, kWhereSignal}) {
    sigaction(signal, &action, nullptr);
  }
  const rlimit no_core = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
}

// Leaving comes before the program's destructors, which other threads may still run beside.
void Leaving(const Entry& entry, int status) {
  if (!entry) return;
  if (status % 256 != 0) {
    fflush(nullptr);
    Fail(Failure::kExit, status);
  }
  if (!has_run_instrumented_code) GiveUp("it was linked by lockstep, but no code that lockstep compiled has run");
  if (shared->ended == kExiting) return;
  Step({Kind::kResume});
  shared->ended = kExiting;
}

// The libraries fill some caches on first use. To do so in a run would take steps only if it is
// not traced, or in libstdc++ look like a data race.
void FillCaches() {
  _Unwind_Backtrace([](_Unwind_Context* /*frame*/, void* /*unused*/) { return _URC_END_OF_STACK; }, nullptr);
  const auto& characters = std::use_facet<std::ctype<char>>(std::locale::classic());
  for (int code = 0; code <= UCHAR_MAX; code++) characters.narrow(characters.widen(static_cast<char>(code)), '\0');
}

// Fork bypasses the library's, which would reclaim the stacks that threads are to borrow.
pid_t Fork() { return static_cast<pid_t>(REAL(syscall)(SYS_clone, SIGCHLD, 0, 0, 0, 0)); }

// What is registered during the last destructors runs after them. To end there spares lockstep
// the wait for the system to take the process apart.
__attribute__((destructor)) void EndAfterDestructors() {
  const auto end = [](int status, void* /*unused*/) {
    if (const Entry entry; entry) {
      fflush(nullptr);
      End(W_EXITCODE(status % 256, 0));
    }
  };
  if (running != nullptr) on_exit(end, nullptr);
}

__attribute__((constructor(101))) void InitializeEarly() {
  FindAllReals();
  Initialize();
}

}  // namespace

void ReportForeignThread() {
  shared->foreign = 1;
  REAL(_exit)(0);
  __builtin_unreachable();
}

void Initialize() {
  if (shared != nullptr) return;
  Attach();
  if (shared == nullptr) return;
  mallopt(M_ARENA_MAX, 1);  // each thread would map its own, in each schedule
  // Freed memory stays malloc's, so that nothing else can appear at its addresses.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  setvbuf(stdout, nullptr, _IOLBF, 0);
  descriptors_at_start = CountDescriptors();
  CatchSignals();
  // Functions such as errx reach exit without coming through the one below.
  if (on_exit([](int status, void* /*unused*/) { Leaving(Entry(), status); }, nullptr) != 0) {
    GiveUp("there is no room for a function to run at exit");
  }
  self = AddThread(AdoptMainThread());
  running = self;
}

void Serve() {
  static bool served;
  if (std::exchange(served, true)) return;
  FillCaches();
  KeepFibersReady();
  fflush(nullptr);
  struct stat output = {};
  fstat(STDOUT_FILENO, &output);
  Send(Event::kServing, {has_shared_memory || CountDescriptors() > descriptors_at_start ? 1U : 0U});
  HandOver();
  struct sigaction own_handler = {};
  const struct sigaction no_handler = {};
  sigaction(SIGCHLD, &no_handler, &own_handler);
  for (;;) {
    const pid_t child = Fork();
    if (child < 0) GiveUp("the system refuses another process");
    if (child == 0) break;
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    if (const uint32_t ending = std::exchange(shared->ended, kUnannounced); ending != kReported) {
      if (shared->answer == kStop) REAL(_exit)(0);
      AwaitTurn();
      Send(Event::kEnd, {shared->heartbeat, static_cast<uint64_t>(status), ending, 0});
      HandOver();
    }
  }
  sigaction(SIGCHLD, &own_handler, nullptr);
  AwaitTurn();
  if (shared->answer == kStop) REAL(_exit)(0);  // there is to be no further run
  shared->process = getpid();
  shared->heartbeat = StepsTaken();
  // Only what was printed before the fork belongs to this run too.
  if (ftruncate(STDOUT_FILENO, output.st_size) != 0) GiveUp("the program has replaced its standard output");
}

extern "C" int __real_main(int count, char** arguments, char** environment);

HOOK int __wrap_main(int count, char** arguments, char** environment) {
  if (const Entry entry; entry && shared->fork_early != 0) Serve();
  const int status = __real_main(count, arguments, environment);
  Leaving(Entry(), status);
  return status;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the specifier is a keyword, or nothing
#define EXIT(name, specifier)                 \
  INTERPOSE void name(int status) specifier { \
    Leaving(Entry(), status);                 \
    REAL(name)(status);                       \
    __builtin_unreachable();                  \
  }
// NOLINTEND(bugprone-macro-parentheses)

EXIT(exit, noexcept)
EXIT(quick_exit, noexcept)
EXIT(_Exit, noexcept)
EXIT(_exit, )

}  // namespace lockstep
