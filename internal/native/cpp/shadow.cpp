// The detector compares vector clocks, as ThreadSanitizer does (Serebryany and Iskhodzhanov, WBIA 2009).
// It keeps a few uses of each word, so it can miss a race in one schedule, but reports none that is not there.
#include "shadow.h"

#include <algorithm>
#include <utility>

#include "report.h"
#include "scheduler.h"

namespace lockstep {
namespace {

constexpr uintptr_t kWordBytes = 8;
constexpr uintptr_t kLineBytes = 32;
constexpr int kUsesPerWord = 4;
constexpr size_t kRecentLines = 64;
// Beyond so much of a range, only what has been used before is checked and recorded.
constexpr size_t kRecordedBytes = 256 << 10;

struct PastUse {
  uintptr_t return_address : 48;
  uint8_t bytes : 8;  // a bit for each of the word's; none in a free slot
  Use use : 8;
  const Calls* calls;
  Epoch epoch;
};

using Word = PastUse[kUsesPerWord];

struct Line {
  Word words[kLineBytes / kWordBytes];
  Object* objects;
  uintptr_t number;
};

bool Writes(Use use) { return use != Use::kRead && use != Use::kAtomicRead; }
bool IsAtomic(Use use) { return use == Use::kAtomicRead || use == Use::kAtomicWrite; }
bool Conflict(Use one, Use other) { return (Writes(one) || Writes(other)) && !(IsAtomic(one) && IsAtomic(other)); }

// Covers reports whether all that conflicts with an earlier use conflicts with a later one too.
bool Covers(Use later, Use earlier) {
  return (Writes(later) || !Writes(earlier)) && (!IsAtomic(later) || IsAtomic(earlier));
}

void SendUse(const PastUse& use, uintptr_t address) {
  SendStack(use.return_address, use.calls);
  Send(Event::kAccess, {use.epoch.thread, address, Writes(use.use) ? 1U : 0U, use.use == Use::kFree ? 1U : 0U});
}

struct IgnoredRaces {
  Map<bool> by_places;
};

// Report returns only if the user has asked to ignore the race.
void Report(const PastUse& past, const PastUse& now, uintptr_t address) {
  const uint64_t places = HashCall(past.calls, past.return_address) + HashCall(now.calls, now.return_address);
  running->sees_stores_until = Now();
  if (std::exchange(Global<IgnoredRaces>().by_places[places], true)) return;
  SendUse(past, address);
  SendUse(now, address);
  FailUnlessIgnored(past.use == Use::kFree ? Failure::kUseAfterFree : Failure::kRace, has_run_locked_assembly ? 1 : 0);
}

class Shadow {
 public:
  Line* LineAt(uintptr_t address) {
    const uintptr_t number = address / kLineBytes;
    Line*& recent = recent_[number % kRecentLines];
    if (recent == nullptr || recent->number != number) {
      Line*& line = lines_[number];
      if (line == nullptr) {
        line = Make<Line>();
        line->number = number;
      }
      recent = line;
    }
    return recent;
  }

  Word& WordAt(uintptr_t address) { return LineAt(address)->words[address % kLineBytes / kWordBytes]; }

  // ForKnownLines visits those that overlap a range, in a time that suits a huge range too.
  template <class Visit>
  void ForKnownLines(uintptr_t start, uintptr_t end, const Visit& visit) {
    const uintptr_t first = start / kLineBytes;
    const uintptr_t last = (end - 1) / kLineBytes;
    if (last - first > lines_.size()) {
      for (const auto& [number, line] : lines_) {
        if (number >= first && number <= last) visit(line);
      }
      return;
    }
    for (uintptr_t number = first; number <= last; number++) {
      if (const auto found = lines_.find(number); found != lines_.end()) visit(found->second);
    }
  }

  // Check adds a use of the bytes of a range that lie in one line.
  bool Check(Line* line, uintptr_t start, uintptr_t end, PastUse now) {
    bool watched = false;
    end = std::min(end, (line->number + 1) * kLineBytes);
    for (start = std::max(start, line->number * kLineBytes); start < end; start = (start | (kWordBytes - 1)) + 1) {
      const uintptr_t offset = start % kWordBytes;
      now.bytes = ((1U << std::min(end - start, kWordBytes - offset)) - 1) << offset;
      watched = CheckWord(line->words[start % kLineBytes / kWordBytes], start - offset, now) || watched;
    }
    return watched;
  }

 private:
  bool CheckWord(Word& word, uintptr_t address, const PastUse& now) {
    bool watched = false;
    PastUse* slot = nullptr;
    for (PastUse& past : word) {
      if (const unsigned common = past.bytes & now.bytes; common != 0) {
        const bool ordered = running->clock.Knows(past.epoch);
        if (past.use == Use::kFree || (!ordered && Conflict(past.use, now.use))) {
          Report(past, now, address + __builtin_ctz(common));
        }
        watched = watched || past.epoch.thread != now.epoch.thread;
        if (ordered && Covers(now.use, past.use)) past.bytes &= ~common;
      }
      if (past.bytes == 0) slot = &past;
    }
    *(slot != nullptr ? slot : &word[evictions_++ % kUsesPerWord]) = now;
    return watched;
  }

  Map<Line*> lines_;
  Line* recent_[kRecentLines] = {};
  unsigned evictions_ = 0;
};

}  // namespace

bool Access(const volatile void* start, size_t size, Use use) {
  if (!IsConcurrent() || size == 0 || running->ignoring > 0) return false;
  auto& shadow = Global<Shadow>();
  const auto first = reinterpret_cast<uintptr_t>(start);
  const PastUse now = {running->return_address, 0, use, running->calls.Current(), running->Now()};
  bool watched = false;
  const auto check = [&](Line* line) { watched = shadow.Check(line, first, first + size, now) || watched; };
  const uintptr_t recorded_end = first + (use == Use::kFree ? 0 : std::min(size, kRecordedBytes));
  uintptr_t address = first;
  for (; address < recorded_end; address = (address | (kLineBytes - 1)) + 1) check(shadow.LineAt(address));
  if (address < first + size) shadow.ForKnownLines(address, first + size, check);
  return watched;
}

std::optional<Epoch> WriteByAnother(uintptr_t address) {
  for (const PastUse& past : Global<Shadow>().WordAt(address)) {
    const bool has_byte = (past.bytes >> address % kWordBytes & 1) != 0;
    if (has_byte && Writes(past.use) && past.use != Use::kFree && past.epoch.thread != running->id) return past.epoch;
  }
  return std::nullopt;
}

void Forget(const void* start, size_t size) {
  if (size == 0) return;
  const auto first = reinterpret_cast<uintptr_t>(start);
  const auto is_inside = [&](uintptr_t address) { return address >= first && address < first + size; };
  Global<Shadow>().ForKnownLines(first, first + size, [&](Line* line) {
    for (uintptr_t word = 0; word < kLineBytes / kWordBytes; word++) {
      if (!is_inside(line->number * kLineBytes + word * kWordBytes)) continue;
      for (PastUse& past : line->words[word]) past.bytes = 0;
    }
    // The objects are not freed, since a thread with a fault may still be waiting on one.
    for (Object** link = &line->objects; *link != nullptr;) {
      if (is_inside((*link)->address)) {
        *link = (*link)->neighbour;
      } else {
        link = &(*link)->neighbour;
      }
    }
  });
}

void MarkFreed(const void* start, size_t size) {
  constexpr size_t kMarkedBytes = 512;  // to mark all of a large block would cost more than it finds
  auto& shadow = Global<Shadow>();
  const auto first = reinterpret_cast<uintptr_t>(start);
  for (size_t offset = 0; IsConcurrent() && offset < std::min(size, kMarkedBytes); offset += kWordBytes) {
    shadow.WordAt(first + offset)[0] = {running->return_address, UINT8_MAX, Use::kFree, running->calls.Current(),
                                        running->Now()};
  }
}

Object* ObjectsNear(const volatile void* address) {
  return Global<Shadow>().LineAt(reinterpret_cast<uintptr_t>(address))->objects;
}

Object* ObjectAt(const volatile void* address, const char* noun) {
  const auto wanted = reinterpret_cast<uintptr_t>(address);
  Line* line = Global<Shadow>().LineAt(wanted);
  for (Object* object = line->objects; object != nullptr; object = object->neighbour) {
    if (object->address == wanted) return object;
  }
  Object* added = Make<Object>();
  added->address = wanted;
  added->noun = noun;
  added->neighbour = std::exchange(line->objects, added);
  return added;
}

}  // namespace lockstep
