#include "scheduler.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <iterator>
#include <optional>
#include <utility>

#include "shadow.h"
#include "timekeeper.h"

namespace lockstep {
namespace {

// A thread spins once it has taken so many steps since anything that others watch has changed.
// After more it is idle: while all that can run are, they take turns, and lockstep is not asked.
constexpr uint32_t kStepsToSpin = 24;
constexpr uint32_t kStepsToIdle = 64;
constexpr uint32_t kStepsPerYield = 8;
constexpr uint64_t kStepsPerIdleTurn = 32;
// In a long run lockstep decides only the first steps, and then a few now and then. Random turns of
// up to some length fill the rest, which is quicker, and lets no strategy starve a thread for ever.
constexpr uint64_t kFirstDecisions = 20'000;
constexpr uint64_t kLaterDecisions = 512;
constexpr uint64_t kStepsPerWindow = 8192;
constexpr uint64_t kTurnScales = 9;
constexpr uint64_t kTurnsPerDelay = 16;
constexpr Nanoseconds kLongWait = 60 * kSecond;
constexpr uint32_t kLongWaitsOfAWorker = 16;
constexpr uint64_t kMostSteps = 100'000'000;
constexpr char kAlarmIsDue[] = "its alarm would go off, and lockstep does not control signals";

void SendOutputSize() {
  struct stat output = {};
  if (shared->tracing != 0 && fstat(STDOUT_FILENO, &output) == 0)
    Send(Event::kOutput, {static_cast<uint64_t>(output.st_size)});
}

void SendFailure(Failure failure, int number, bool asks, const char* text) {
  if (failure == Failure::kLostWakeUp) {
    SendStack(running->trial.return_address, running->trial.calls);
  } else {
    SendStack();
  }
  const uint64_t thread = running == nullptr ? 0 : running->id;
  Send(Event::kFailure, {static_cast<uint64_t>(failure), thread, static_cast<uint64_t>(number), asks ? 1U : 0U}, text);
}

class Scheduler {
 public:
  Thread* Add(Fiber* fiber) {
    Thread* added = Make<Thread>();
    added->id = count_++;
    added->fiber = fiber;
    added->clock.ticks.resize(count_);
    added->clock.ticks[added->id] = 1;
    live_.push_back(added);
    if (running != nullptr) {
      running->Release(added->clock);
      if (shared->tracing != 0) SendStack();
      Send(Event::kSpawn, {running->id});
      NoteWrite(true);
    }
    return added;
  }

  bool Step(const Operation& operation) {
    Thread* thread = running;
    const int saved_errno = errno;
    thread->next = operation;
    thread->announced = false;
    thread->site = HashCall(thread->calls.Current(), thread->return_address);
    thread->accesses_since_step = 0;
    thread->clock_reads_since_step = 0;
    if (operation.kind != Kind::kLoad) thread->glances.NoteAction();
    ExcuseWork(thread);
    RunNext();
    errno = saved_errno;
    return operation.ready.Holds();
  }

  [[noreturn]] void EndThread() {
    running->done = true;
    live_.erase(std::find(live_.begin(), live_.end(), running));
    Send(Event::kExit, {running->id});
    NoteWrite(true);
    if (live_.empty()) End(0);  // main has called pthread_exit
    RunNext();
    __builtin_unreachable();
  }

  uint32_t Choose(uint32_t count) {
    if (count < 2 || !IsConcurrent()) return 0;
    if (!asking_) return Random(count);
    Send(Event::kChoose, {running->id, count});
    return Ask();
  }

  void NoteReadOnly() { last_.read_only = true; }
  void NoteWrite(bool watched) {
    time_.NoteWrite();
    running->has_written = true;
    running->glances.NoteChange();
    changes_ += watched ? 1 : 0;
  }

  // IsShown reports whether the step in hand is in a trace.
  bool IsShown() const { return shared->tracing != 0 && (asking_ || steps_ >= shared->shown_from); }
  uint64_t UnpickedSteps() const { return unpicked_steps_; }
  bool IsConcurrent() const { return count_ > 1; }
  uint64_t Steps() const { return steps_; }
  void SetAlarm(Nanoseconds deadline) { alarm_ = deadline; }
  Timekeeper& Time() { return time_; }

  // Announce tells lockstep of what has changed since it was last told.
  void Announce() {
    SendOutputSize();
    for (Thread* thread : live_) {
      if (!thread->announced) {
        if (shared->tracing != 0)
          thread == running ? SendStack() : SendStack(thread->return_address, thread->calls.Current());
        Send(Event::kAnnounce,
             {thread->id, static_cast<uint64_t>(thread->next.kind), Number(thread->next.object), thread->site});
        thread->announced = true;
      }
      if (const bool can_run = CanRun(thread); can_run != thread->enabled) {
        thread->enabled = can_run;
        Send(Event::kEnabled, {thread->id, can_run ? 1U : 0U});
      }
    }
  }

 private:
  struct Taken {
    uint32_t thread;
    Kind kind;
    uint32_t object;
    bool read_only;
  };

  // A Survey is of the live threads.
  struct Survey {
    uint32_t enabled = 0;
    Thread* in_turn = nullptr;  // of those that can run, the one that has waited longest
    bool all_idle = true;       // of those that can run
    Deadlines deadlines;
  };

  bool CanRun(const Thread* thread) const { return thread->next.deadline <= time_.Now() || thread->next.ready.Holds(); }
  uint32_t IdleSteps(const Thread* thread) const { return thread->changes_seen == changes_ ? thread->idle_steps : 0; }

  // ExcuseWork keeps a thread from counting as a poller while it may be at work on data of its own. To be wrong
  // about that costs steps, so each run chooses how many it allows.
  void ExcuseWork(Thread* thread) {
    constexpr uint32_t kAllowances[] = {0, 0, 0, 256, 256, 2048, 2048, 16384};
    const Nanoseconds deadline = thread->next.deadline;
    if (deadline != kNever && deadline - time_.Now() >= kLongWait && thread->long_waits++ < kLongWaitsOfAWorker) {
      thread->idle_steps = 0;
    }
    if (!IsConcurrent() || IdleSteps(thread) < kStepsToSpin || !std::exchange(thread->has_written, false)) return;
    if (!allowance_) allowance_ = kAllowances[Choose(std::size(kAllowances))];
    if (thread->excused_steps < *allowance_) thread->excused_steps += std::exchange(thread->idle_steps, 0);
  }

  Survey TakeSurvey() const {
    Survey survey;
    for (Thread* thread : live_) {
      const bool idle = IdleSteps(thread) >= kStepsToIdle;
      if (CanRun(thread)) {
        survey.enabled++;
        survey.all_idle = survey.all_idle && idle;
        if (survey.in_turn == nullptr || thread->last_step < survey.in_turn->last_step) survey.in_turn = thread;
      } else if (thread->next.deadline != kNever) {
        Nanoseconds& earliest = thread->next.kind == Kind::kSleep ? survey.deadlines.sleep : survey.deadlines.timeout;
        earliest = std::min(earliest, thread->next.deadline);
        survey.deadlines.of_busy_thread = survey.deadlines.of_busy_thread || !idle;
      }
    }
    return survey;
  }

  void RunNext() {
    if (++steps_ > kMostSteps) GiveUp("one schedule had not ended after 100,000,000 steps");
    shared->heartbeat = steps_;
    Thread* next = nullptr;
    while (next == nullptr) next = PickOrPassTime();
    if (time_.Now() >= alarm_) GiveUp(kAlarmIsDue);
    unpicked_steps_ += asking_ || !IsConcurrent() ? 0 : 1;
    if (!asking_ && IsShown()) {
      Announce();
      Send(Event::kUnpicked, {next->id});
    }
    Take(next);
    if (next != running) {
      Thread* from = running;
      running = next;
      Switch(from->fiber, next->fiber);
    }
  }

  Thread* PickOrPassTime() {
    const Survey survey = TakeSurvey();
    if (survey.enabled == 0) {
      if (survey.deadlines.Earliest() == kNever) FailStuck(Failure::kDeadlock);
      time_.RestUntil(survey.deadlines.Earliest());
      return nullptr;
    }
    if (survey.all_idle) {
      asking_ = false;
      time_.Idle(survey.deadlines);
      if (time_.IsHopeless(survey.deadlines)) FailStuck(Failure::kSpin);
      // A thread may be able to run only at some steps, such as when a poller lets go of a mutex.
      const bool is_overdue = steps_ - survey.in_turn->last_step > kStepsPerIdleTurn * survey.enabled;
      return is_overdue || running->done || !CanRun(running) ? survey.in_turn : running;
    }
    time_.EndIdling();
    if (!IsConcurrent()) return running;
    if (time_.BusySteps() >= window_end_) {
      window_start_ = time_.BusySteps() + Random(2 * kStepsPerWindow);
      window_end_ = window_start_ + kLaterDecisions;
    }
    asking_ = time_.BusySteps() >= window_start_;
    Thread* picked = asking_ ? AskForPick(survey) : PickAtRandom(survey);
    if (picked != nullptr) time_.Work(survey.deadlines);
    return picked;
  }

  uint64_t Random(uint64_t count) {
    random_ = random_ * 6364136223846793005 + 1442695040888963407;
    return (random_ >> 32) % count;
  }

  Thread* PickAtRandom(const Survey& survey) {
    if (left_of_turn_ > 0 && !running->done && CanRun(running) && last_.kind != Kind::kYield) {
      left_of_turn_--;
      return running;
    }
    if (CanDelay(survey) && Random(kTurnsPerDelay) == 0) {
      Delay(survey);
      return nullptr;
    }
    left_of_turn_ = Random(uint64_t{1} << Random(kTurnScales));
    uint64_t to_pass = Random(survey.enabled);
    return *std::find_if(live_.begin(), live_.end(),
                         [&](const Thread* each) { return CanRun(each) && to_pass-- == 0; });
  }

  // AskForPick returns null if lockstep holds every thread up until the next deadline.
  Thread* AskForPick(const Survey& survey) {
    if (const uint64_t unpicked = std::exchange(unpicked_steps_, 0); unpicked > 0 && shared->tracing != 0) {
      Send(Event::kSpun, {unpicked});
    }
    Announce();
    const bool can_delay = CanDelay(survey);
    const bool spinning = last_.kind == Kind::kYield || IdleSteps(running) >= kStepsToSpin;
    const uint64_t flags = (last_.read_only ? kReadOnly : 0) | (spinning ? kSpinning : 0) | (can_delay ? kCanDelay : 0);
    const bool is_question = survey.enabled > 1 || can_delay;
    Send(Event::kPick, {last_.thread, static_cast<uint64_t>(last_.kind), last_.object, flags,
                        static_cast<uint64_t>(time_.Now()), is_question ? UINT64_MAX : survey.in_turn->id});
    if (!is_question) return survey.in_turn;
    const int64_t picked = Ask();
    if (picked != kDelay) {
      random_ = random_ * 31 + picked;
      return *std::find_if(live_.begin(), live_.end(), [picked](const Thread* each) { return each->id == picked; });
    }
    Send(Event::kDelayed, {static_cast<uint64_t>(Delay(survey))});
    return nullptr;
  }

  bool CanDelay(const Survey& survey) const {
    return survey.deadlines.Earliest() - time_.Now() <= shared->max_delay - delayed_;
  }

  Nanoseconds Delay(const Survey& survey) {
    const Nanoseconds delay = survey.deadlines.Earliest() - time_.Now();
    delayed_ += delay;
    time_.RestUntil(survey.deadlines.Earliest());
    return delay;
  }

  void Take(Thread* thread) {
    const Operation& operation = thread->next;
    last_ = {thread->id, operation.kind, operation.object == nullptr ? 0 : operation.object->id, false};
    thread->idle_steps =
        std::min(IdleSteps(thread) + (operation.kind == Kind::kYield ? kStepsPerYield : 1), kStepsToIdle);
    thread->changes_seen = changes_;
    thread->last_step = steps_;
    time_.Tick(operation.kind);
  }

  [[noreturn]] void FailStuck(Failure failure) {
    Announce();
    const auto reads = [](const Thread* each) { return each->next.kind == Kind::kRead; };
    if (std::any_of(live_.begin(), live_.end(), reads)) {
      GiveUp("it waits for a descriptor, which only something outside the program could make ready");
    }
    struct sigaction on_alarm = {};
    sigaction(SIGALRM, nullptr, &on_alarm);
    if (alarm_ != kNever && on_alarm.sa_handler != SIG_DFL) GiveUp(kAlarmIsDue);
    Fail(failure);
  }

  // Number gives an object its id when lockstep first hears of it.
  uint32_t Number(Object* object) {
    if (object == nullptr) return 0;
    if (object->id == 0) {
      object->id = ++objects_;
      if (shared->tracing != 0) Send(Event::kObject, {object->id, object->address}, object->noun);
    }
    return object->id;
  }

  Vector<Thread*> live_;  // by id
  uint32_t count_ = 0;
  uint32_t objects_ = 0;
  uint64_t steps_ = 0;
  uint64_t unpicked_steps_ = 0;
  uint64_t left_of_turn_ = 0;
  uint64_t window_start_ = 0;
  uint64_t window_end_ = kFirstDecisions;
  std::optional<uint32_t> allowance_;
  uint64_t random_ = 0;  // follows from what lockstep has picked
  uint64_t changes_ = 0;
  bool asking_ = false;  // lockstep knows of the step in hand
  Taken last_{0, Kind::kStart, 0, false};
  Timekeeper time_;
  Nanoseconds delayed_ = 0;
  Nanoseconds alarm_ = kNever;
};

}  // namespace

Thread* AddThread(Fiber* fiber) { return Global<Scheduler>().Add(fiber); }
bool IsConcurrent() { return Global<Scheduler>().IsConcurrent(); }
bool Step(const Operation& operation) { return Global<Scheduler>().Step(operation); }
void EndThread() { Global<Scheduler>().EndThread(); }
uint32_t Choose(uint32_t count) { return Global<Scheduler>().Choose(count); }
void NoteReadOnly() { Global<Scheduler>().NoteReadOnly(); }
void NoteWrite(bool watched) { Global<Scheduler>().NoteWrite(watched); }
Nanoseconds Now() { return Global<Scheduler>().Time().Now(); }
Nanoseconds RestedTime() { return Global<Scheduler>().Time().Rested(); }
void SetAlarm(Nanoseconds deadline) { Global<Scheduler>().SetAlarm(deadline); }
uint64_t UnpickedSteps() { return running == nullptr ? 0 : Global<Scheduler>().UnpickedSteps(); }
uint64_t StepsTaken() { return running == nullptr ? 0 : Global<Scheduler>().Steps(); }

Nanoseconds ReadClock() {
  // Two readings with no step between them may be a loop that waits for the time.
  if (++running->clock_reads_since_step > 2) Step({Kind::kResume});
  return Global<Scheduler>().Time().Read();
}

void Describe(const char* format, ...) {
  if (!Global<Scheduler>().IsShown()) return;
  char text[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof(text), format, arguments);
  va_end(arguments);
  Send(Event::kResult, {}, text);
}

void Fail(Failure failure, int number, const char* text) {
  inside = true;
  SendFailure(failure, number, false, text);
  End(0);
}

void FailUnlessIgnored(Failure failure, int number) {
  SendFailure(failure, number, true, nullptr);
  if (Ask() == 0) End(0);
}

void GiveUp(const char* reason) { Fail(Failure::kEscape, 0, reason); }

}  // namespace lockstep
