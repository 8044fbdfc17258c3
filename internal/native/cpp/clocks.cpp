// Clocks, sleeps and random numbers, all of which are the same in every run.
#include "clocks.h"

#include <sys/random.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>

#include "real.h"
#include "scheduler.h"
#include "timekeeper.h"

namespace lockstep {
namespace {

// Later than any virtual time, and far from overflow.
constexpr int64_t kEndOfSeconds = int64_t{1} << 32;

// The wall clock starts on 1 January 2030, and the others after an hour.
int64_t SecondsAtStart(clockid_t clock) {
  return clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI ? 1'893'456'000 : 3600;
}

Nanoseconds Since(int64_t start_seconds, const timespec& time) {
  if (time.tv_sec < start_seconds) return 0;
  return time.tv_sec - start_seconds > kEndOfSeconds ? kNever : (time.tv_sec - start_seconds) * kSecond + time.tv_nsec;
}

timespec TimeOn(clockid_t clock) {
  const bool counts_work = clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID || clock < 0;
  const Nanoseconds read = ReadClock();
  const Nanoseconds now = counts_work ? read - RestedTime() : read;
  return {SecondsAtStart(clock) + now / kSecond, now % kSecond};
}

int SleepUntil(Nanoseconds deadline) {
  Step({deadline <= Now() ? Kind::kYield : Kind::kSleep, nullptr, [] { return false; }, deadline});
  return 0;
}

int SleepFor(timespec span) { return SleepUntil(DeadlineAfter(&span)); }

uint32_t NextRandom() {
  static uint64_t state;
  state = state * 6364136223846793005 + 1442695040888963407;
  return state >> 32;
}

}  // namespace

Nanoseconds DeadlineOf(clockid_t clock, const timespec* time) {
  return time == nullptr ? kNever : Since(SecondsAtStart(clock), *time);
}

Nanoseconds DeadlineAfter(const timespec* span) {
  const Nanoseconds length = span == nullptr ? kNever : Since(0, *span);
  return length >= kEndOfSeconds * kSecond - Now() ? kNever : Now() + length;
}

INTERPOSE int clock_gettime(clockid_t clock, timespec* time) noexcept {
  const Entry entry;
  if (!entry) return REAL(clock_gettime)(clock, time);
  *time = TimeOn(clock);
  return 0;
}

INTERPOSE int gettimeofday(timeval* time, void* zone) noexcept {
  const Entry entry;
  if (!entry) return REAL(gettimeofday)(time, zone);
  const timespec now = TimeOn(CLOCK_REALTIME);
  *time = {now.tv_sec, now.tv_nsec / kMicrosecond};
  return 0;
}

INTERPOSE time_t time(time_t* copy) noexcept {
  const Entry entry;
  if (!entry) return REAL(time)(copy);
  const time_t now = TimeOn(CLOCK_REALTIME).tv_sec;
  if (copy != nullptr) *copy = now;
  return now;
}

INTERPOSE clock_t clock() noexcept {
  const Entry entry;
  if (!entry) return REAL(clock)();
  const Nanoseconds read = ReadClock();
  return (read - RestedTime()) / (kSecond / CLOCKS_PER_SEC);
}

INTERPOSE int timespec_get(timespec* time, int base) noexcept {
  return base == TIME_UTC && clock_gettime(CLOCK_REALTIME, time) == 0 ? base : 0;
}

// Most tests set an alarm only to end a hang, and never get that far.
INTERPOSE unsigned alarm(unsigned seconds) noexcept {
  const Entry entry;
  if (!entry) return REAL(alarm)(seconds);
  SetAlarm(seconds == 0 ? kNever : Now() + seconds * kSecond);
  return 0;
}

INTERPOSE int nanosleep(const timespec* span, timespec* left) {
  const Entry entry;
  return entry ? SleepFor(*span) : REAL(nanosleep)(span, left);
}

INTERPOSE int clock_nanosleep(clockid_t clock, int flags, const timespec* time, timespec* left) {
  const Entry entry;
  if (!entry) return REAL(clock_nanosleep)(clock, flags, time, left);
  return SleepUntil((flags & TIMER_ABSTIME) != 0 ? DeadlineOf(clock, time) : DeadlineAfter(time));
}

INTERPOSE int usleep(useconds_t microseconds) {
  const Entry entry;
  return entry ? SleepFor({0, microseconds * kMicrosecond}) : REAL(usleep)(microseconds);
}

INTERPOSE unsigned sleep(unsigned seconds) {
  const Entry entry;
  return entry ? SleepFor({seconds, 0}) : REAL(sleep)(seconds);
}

INTERPOSE ssize_t getrandom(void* bytes, size_t size, unsigned flags) {
  if (!Entry()) return REAL(getrandom)(bytes, size, flags);
  std::generate_n(static_cast<uint8_t*>(bytes), size, NextRandom);
  return static_cast<ssize_t>(size);
}

INTERPOSE int getentropy(void* bytes, size_t size) {
  if (!Entry()) return REAL(getentropy)(bytes, size);
  std::generate_n(static_cast<uint8_t*>(bytes), size, NextRandom);
  return 0;
}

// This is libstdc++'s std::random_device::_M_getval, which would ask the processor.
extern "C" unsigned _ZNSt13random_device9_M_getvalEv(void* device);

INTERPOSE unsigned _ZNSt13random_device9_M_getvalEv(void* device) {
  return Entry() ? NextRandom() : REAL(_ZNSt13random_device9_M_getvalEv)(device);
}

}  // namespace lockstep
