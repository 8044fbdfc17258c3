#include "scheduler.h"

#include <algorithm>
#include <csignal>
#include <utility>

#include "polling.h"
#include "random_turns.h"
#include "report.h"
#include "shadow.h"
#include "timekeeper.h"

namespace lockstep {
namespace {

constexpr uint64_t kStepsPerIdleTurn = 32;
constexpr uint64_t kTurnsPerDelay = 16;
constexpr uint64_t kMostSteps = 100'000'000;
constexpr char kAlarmIsDue[] = "its alarm would go off, and lockstep does not control signals";

// Only the running thread's stack can be unwound, which also finds the calls that are not instrumented.
void SendStackOf(Thread* thread) {
  if (thread == running) return SendStack();
  SendStack(thread->return_address, thread->calls.Current());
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
    polling_.Excuse(thread, time_.Now());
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
    if (!asking_) return turns_.Below(count);
    Send(Event::kChoose, {running->id, count});
    return Ask();
  }

  void NoteReadOnly() { last_.read_only = true; }
  void NoteWrite(bool watched) {
    time_.NoteWrite();
    running->glances.NoteChange();
    polling_.NoteWrite(running, watched);
  }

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
        if (shared->tracing != 0) SendStackOf(thread);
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

  Survey TakeSurvey() const {
    Survey survey;
    for (Thread* thread : live_) {
      const bool idle = polling_.IsIdle(thread);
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
    if (survey.all_idle) {  // they take turns, and lockstep is not asked
      asking_ = false;
      time_.Idle(survey.deadlines);
      if (time_.IsHopeless(survey.deadlines)) FailStuck(Failure::kSpin);
      // A thread may be able to run only at some steps, such as when a poller lets go of a mutex.
      const bool is_overdue = steps_ - survey.in_turn->last_step > kStepsPerIdleTurn * survey.enabled;
      return is_overdue || running->done || !CanRun(running) ? survey.in_turn : running;
    }
    time_.EndIdling();
    if (!IsConcurrent()) return running;
    asking_ = turns_.IsLockstepsTurn(time_.BusySteps());
    Thread* picked = asking_ ? AskForPick(survey) : PickAtRandom(survey);
    if (picked != nullptr) time_.Work(survey.deadlines);
    return picked;
  }

  Thread* PickAtRandom(const Survey& survey) {
    if (!running->done && CanRun(running) && last_.kind != Kind::kYield && turns_.GoOn()) return running;
    if (CanDelay(survey) && turns_.Below(kTurnsPerDelay) == 0) {
      Delay(survey);
      return nullptr;
    }
    turns_.Begin();
    uint64_t to_pass = turns_.Below(survey.enabled);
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
    const bool spinning = last_.kind == Kind::kYield || polling_.IsSpinning(running);
    const uint64_t flags = (last_.read_only ? kReadOnly : 0) | (spinning ? kSpinning : 0) | (can_delay ? kCanDelay : 0);
    const bool is_question = survey.enabled > 1 || can_delay;
    Send(Event::kPick, {last_.thread, static_cast<uint64_t>(last_.kind), last_.object, flags,
                        static_cast<uint64_t>(time_.Now()), is_question ? UINT64_MAX : survey.in_turn->id});
    if (!is_question) return survey.in_turn;
    const int64_t picked = Ask();
    if (picked != kDelay) {
      turns_.Stir(picked);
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
    thread->last_step = steps_;
    polling_.NoteStep(thread);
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
  bool asking_ = false;  // lockstep knows of the step in hand
  Taken last_{0, Kind::kStart, 0, false};
  Polling polling_;
  RandomTurns turns_;
  Timekeeper time_;
  Nanoseconds delayed_ = 0;
  Nanoseconds alarm_ = kNever;
};

}  // namespace

Thread* AddThread(Fiber* fiber) { return Global<Scheduler>().Add(fiber); }
bool IsConcurrent() { return Global<Scheduler>().IsConcurrent(); }
bool IsShown() { return Global<Scheduler>().IsShown(); }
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

}  // namespace lockstep
