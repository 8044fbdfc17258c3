// Condition variables, timeouts and the clock.
#include <sys/select.h>

#include <array>
#include <ctime>
#include <optional>

#include "scenario.h"

using Clock = std::chrono::steady_clock;

static void SetWithoutTheLock() {
  flag = 1;
  condition.notify_one();
}

static void SetUnderTheLock() {
  const std::lock_guard lock(mutex);
  SetWithoutTheLock();
}

static bool IsSet() { return flag != 0; }

static void Wait() {
  std::unique_lock lock(mutex);
  condition.wait(lock, IsSet);
}

static void WaitAWhile() {
  std::unique_lock lock(mutex);
  condition.wait_for(lock, 100ms, IsSet);
}

HOLDS(WakeUp) { Together(SetUnderTheLock, Wait); }
HOLDS(TimedWakeUp) { Together(SetUnderTheLock, WaitAWhile); }
FAILS(LostWakeUp, "deadlock") { Together(SetWithoutTheLock, Wait); }
FAILS(OneWakeUpForTwo, "deadlock") { Together(SetUnderTheLock, Wait, Wait); }
FAILS(HiddenByATimeout, "lost wake-up.*wakeups.cpp") { Together(SetWithoutTheLock, WaitAWhile); }

FAILS(CheckedBeforeTheLock, "lost wake-up") {
  Together(SetUnderTheLock, [] {
    if (IsSet()) return;
    std::unique_lock lock(mutex);
    condition.wait_for(lock, 100ms);
  });
}

FAILS(SetUnderAnotherLock, "lost wake-up") {
  std::mutex other;
  const auto set = [&] {
    const std::lock_guard lock(other);
    plain = 1;
    condition.notify_one();
  };
  const auto is_set = [&] {
    const std::lock_guard lock(other);
    return plain != 0;
  };
  Together(set, [&] {
    std::unique_lock lock(mutex);
    condition.wait_for(lock, 100ms, is_set);
  });
}

// The notification is missed, but would have changed nothing.
HOLDS(MissedChangeDoesNotMatter) {
  Together(SetWithoutTheLock, [] {
    std::unique_lock lock(mutex);
    CHECK(!condition.wait_for(lock, 100ms, [] { return flag == 2; }));
  });
}

HOLDS(PollingWithoutNotifications) {
  Together([] { flag = 1; }, WaitAWhile);
}

// One consumer takes the item, and the other rightly times out, whatever it loaded before the lock.
HOLDS(TwoConsumersOfOneItem) {
  const auto produce = [] {
    const std::lock_guard lock(mutex);
    plain = 1;
    SetWithoutTheLock();
  };
  const auto consume = [] {
    (void)IsSet();
    std::unique_lock lock(mutex);
    if (plain == 0) condition.wait_for(lock, 100ms);
    plain = 0;
  };
  Together(produce, consume, consume);
}

HOLDS(SleepsForHours) {
  Twice([] {
    const auto start = Clock::now();
    std::this_thread::sleep_for(24h);
    CHECK(Clock::now() - start >= 24h && Clock::now() - start < 24h + 1s);
  });
}

HOLDS(SpinOnTheClock) {
  Twice([] {
    for (const auto end = Clock::now() + 1ms; Clock::now() < end;) {
    }
  });
}

FAILS(ShortSleepAsALock, "exit status 1") {
  Together([] { flag = 1; },
           [] {
             std::this_thread::sleep_for(100us);
             CHECK(IsSet());
           });
}

FAILS(NotifiedAfterItsEnd, "data race") {
  std::optional<std::condition_variable> done(std::in_place);
  const auto finish = [&own = *done] {
    std::unique_lock lock(mutex);
    plain = 1;
    lock.unlock();
    own.notify_one();
  };
  Together(finish, [&] {
    std::unique_lock lock(mutex);
    done->wait(lock, [] { return plain == 1; });
    done.reset();
  });
}

static void WorkAlone() {
  for (int round = 0; round < 1000; round++) {
    const std::lock_guard lock(mutex);
    plain++;
  }
  flag = 1;
}

// The worker looks like a poller, and the clock must not leave it behind.
HOLDS(WorkBeforeADeadline) {
  Together(WorkAlone, [] {
    for (const auto end = Clock::now() + 5s; !IsSet(); std::this_thread::sleep_for(100ms)) CHECK(Clock::now() < end);
  });
}

FAILS(WorkAndThenABug, "exit status 1") {
  Together(WorkAlone, [] {
    std::this_thread::sleep_for(10ms);
    CHECK(!IsSet());
  });
}

HOLDS(PollingUnderAMutex) {
  const auto poll = [] {
    for (bool seen = false; !seen;) {
      const std::lock_guard lock(mutex);
      seen = plain != 0;
    }
  };
  Together(poll, [] {
    for (int turn = 0; turn < 100; turn++) std::this_thread::yield();
    const std::lock_guard lock(mutex);
    plain = 1;
  });
}

HOLDS(PollersThatCount) {
  std::atomic<long> turns = 0;
  const auto poll = [&] {
    while (!IsSet()) turns++;
  };
  Together(poll, poll, [] { flag = 1; });
}

FAILS(DeadlockBesideATicker, "endless spinning") {
  std::thread([] {
    for (;; std::this_thread::sleep_for(100ms)) plain++;
  }).detach();
  Wait();
}

HOLDS(SleepsTakeNoProcessorTime) {
  const std::clock_t start = std::clock();
  Together([] { CHECK(select(0, nullptr, nullptr, nullptr, std::array{timeval{0, 200'000}}.data()) == 0); });
  CHECK(std::clock() - start < CLOCKS_PER_SEC / 10);
}

FAILS(HiddenWithAnyLock, "lost wake-up") {
  std::condition_variable_any any;
  const auto set = [&] {
    flag = 1;
    any.notify_one();
  };
  Together(set, [&] {
    std::unique_lock lock(mutex);
    any.wait_for(lock, 100ms, IsSet);
  });
}

FAILS(CheckedUnderAnEarlierLock, "lost wake-up") {
  Together(SetUnderTheLock, [] {
    std::unique_lock lock(mutex);
    if (IsSet()) return;
    lock.unlock();
    lock.lock();
    condition.wait_for(lock, 100ms);
  });
}

// Each misses a notified change of a count, but waits only for what the mutex guards.
HOLDS(StatisticsBesideAWait) {
  Twice([] {
    (void)IsSet();
    std::unique_lock lock(mutex);
    flag++;
    if (plain == 0) condition.wait_for(lock, 1ms);
    lock.unlock();
    flag--;
    condition.notify_one();
  });
}

FAILS(WorkerGetsAhead, "exit status 1") {
  Together(WorkAlone, [] { CHECK(!IsSet()); });
}

HOLDS(WorkerSleepsForHours) {
  const auto work_and_sleep = [] {
    for (int round = 0; round < 100; round++) const std::lock_guard lock(mutex);
    std::this_thread::sleep_for(2h);
    flag = 1;
  };
  Together(work_and_sleep, [] {
    while (!IsSet()) std::this_thread::sleep_for(500ms);
  });
}

FAILS(StaleLoadLateInARun, "exit status 1") {
  std::atomic<int> rounds = 0;
  std::atomic<int> data = 0;
  Twice([&] {
    for (int round = 0; round < 12'000; round++) {
      rounds++;
      std::this_thread::yield();
    }
  });
  const auto send = [&] {
    data.store(1, kRelaxed);
    flag.store(1, kRelaxed);
  };
  Together(send, [&] { CHECK(flag.load(kRelaxed) == 0 || data.load(kRelaxed) == 1); });
}
