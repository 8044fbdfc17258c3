// Each location keeps its last few stores, in the order in which they ran, and a load may read any that
// happens-before and coherence allow (after Lidbury and Donaldson, POPL 2017). Every outcome is thus one that
// C++ allows. Those that need another order of stores, or a load of a store that has yet to run, are not reached.
#include "memory_model.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <utility>

#include "report.h"
#include "scheduler.h"
#include "timekeeper.h"

namespace lockstep {

struct Stored {
  Value value;
  uint64_t number;  // among all the stores of the program
  Nanoseconds time;
  Epoch made;
  VectorClock released;  // what an acquire of it learns
  Vector<Epoch> seen;    // each thread's first load of it
  // A sequentially consistent operation has used it, so no later one may read an older store.
  bool in_total_order;
};

struct History {
  Vector<Stored> stores;  // oldest first
  size_t size;
  uint32_t stale_loads;  // since the latest store
};

namespace {

constexpr size_t kKeptStores = 4;
// Programs rightly expect a store to be seen before long.
constexpr Nanoseconds kVisibleAfter = 20 * kMicrosecond;
constexpr uint32_t kMostStaleLoads = 8;

uint64_t stores_made;

struct LibraryStores {
  VectorClock released;
};

struct Fences {
  Ticks before;  // any sequentially consistent one
};

// The upper bits of an order are hints for the processor.
int Plain(int order) { return order & 0x7fff; }
bool Acquires(int order) { return Plain(order) != __ATOMIC_RELAXED && Plain(order) != __ATOMIC_RELEASE; }
bool Releases(int order) { return Plain(order) >= __ATOMIC_RELEASE; }
bool IsSequential(int order) { return Plain(order) == __ATOMIC_SEQ_CST; }

// JoinOverlapping treats atomics of other sizes on the same bytes as synchronized, since C++ says nothing of them.
void JoinOverlapping(const Object* location, size_t size) {
  for (Object* other = ObjectsNear(reinterpret_cast<void*>(location->address)); other != nullptr;
       other = other->neighbour) {
    if (other->history == nullptr || (other == location && other->history->size == size)) continue;
    if (other->address < location->address + size && location->address < other->address + other->history->size) {
      Vector<Stored>& stores = other->history->stores;
      stores.erase(stores.begin(), stores.end() - 1);
      running->Acquire(stores.back().released);
    }
  }
}

// HistoryOf starts afresh if something that is no atomic store has changed the memory.
History& HistoryOf(Object* location, size_t size) {
  JoinOverlapping(location, size);
  if (location->history == nullptr) location->history = Make<History>();
  History& history = *location->history;
  Value in_memory = 0;
  {
    const Exit for_a_crash;  // a bad pointer is the program's fault
    for (size_t byte = 0; byte < size; byte++) {
      in_memory |= Value{reinterpret_cast<const volatile uint8_t*>(location->address)[byte]} << (8 * byte);
    }
  }
  if (history.stores.empty() || history.size != size || history.stores.back().value != in_memory) {
    // An atomic update in code that is not instrumented would have continued the release sequence.
    Stored found = history.stores.empty() ? Stored{} : history.stores.back();
    found.released.Join(Global<LibraryStores>().released);
    history.stores.assign(1, Stored{in_memory, 0, 0, found.made, std::move(found.released), {}, false});
    history.size = size;
  }
  return history;
}

// Precedes reports whether a store, or a load of it, is among some ticks.
bool Precedes(const Stored& store, const Ticks& ticks) {
  const auto is_included = [&](Epoch epoch) { return Includes(ticks, epoch); };
  return is_included(store.made) || std::any_of(store.seen.begin(), store.seen.end(), is_included);
}

// Hides reports whether the running thread may no longer read what a store has overwritten.
bool Hides(const Stored& store, int order) {
  const VectorClock& clock = running->clock;
  if (Precedes(store, clock.ticks) || Now() - store.time >= kVisibleAfter) return true;
  if (store.time <= running->sees_stores_until) return true;
  if (IsSequential(order)) return store.in_total_order || Precedes(store, Global<Fences>().before);
  return (store.in_total_order && store.number <= clock.fenced_stores) || Precedes(store, clock.fenced);
}

// Staleness returns how many stores behind the latest a load reads.
uint32_t Staleness(History& history, int order) {
  uint32_t most = 0;
  while (most + 1 < history.stores.size() && !Hides(history.stores[history.stores.size() - 1 - most], order)) most++;
  const uint32_t chosen = history.stale_loads < kMostStaleLoads ? Choose(most + 1) : 0;
  history.stale_loads += chosen > 0 ? 1 : 0;
  return chosen;
}

void Observe(Stored& store, int order) {
  const auto is_own = [](Epoch load) { return load.thread == running->id; };
  if (std::none_of(store.seen.begin(), store.seen.end(), is_own)) store.seen.push_back(running->Now());
  store.in_total_order = store.in_total_order || IsSequential(order);
  (Acquires(order) ? running->clock : running->for_acquire_fence).Join(store.released);
}

// IsWatched reports whether another thread has made or seen a store, and so may care that it is overwritten.
bool IsWatched(const Stored& store) {
  const auto is_another = [](Epoch epoch) { return epoch.thread != running->id; };
  return is_another(store.made) || std::any_of(store.seen.begin(), store.seen.end(), is_another);
}

// Shown writes a value as most programs mean it: signed, or in hexadecimal if it may be an address.
struct Shown {
  Shown(Value value, size_t size) {
    constexpr long long kLeastAddress = 1LL << 40;
    const int unused = size == 1 || size >= 8 ? 0 : 64 - 8 * static_cast<int>(size);
    const long long number = static_cast<long long>(static_cast<uint64_t>(value) << unused) >> unused;
    if (IsShown()) snprintf(text, sizeof(text), number < kLeastAddress ? "%lld" : "%#llx", number);
  }

  char text[24] = {};
};

}  // namespace

Value Load(Object* location, size_t size, int order, bool latest) {
  Access(reinterpret_cast<void*>(location->address), size, Use::kAtomicRead);
  History& history = HistoryOf(location, size);
  const uint32_t staleness = latest ? 0 : Staleness(history, order);
  Stored& store = history.stores[history.stores.size() - 1 - staleness];
  Observe(store, order);
  running->read_stale = staleness > 0;
  running->glances.Add(location->address, size, &store.value);
  const Stored& newest = history.stores.back();
  if (staleness == 0) {
    Describe("reads %s", Shown(store.value, size).text);
  } else {
    Describe("reads %s, which is stale: the store of %s is not ordered before this", Shown(store.value, size).text,
             Shown(newest.value, size).text);
  }
  return store.value;
}

void Store(Object* location, size_t size, Value value, int order, bool is_update) {
  Access(reinterpret_cast<void*>(location->address), size, Use::kAtomicWrite);
  History& history = HistoryOf(location, size);
  const Stored& before = history.stores.back();
  const bool changes = before.value != value;
  if (changes) NoteWrite(IsWatched(before));
  Stored added = {value, ++stores_made, Now(), running->Now(), {}, {}, IsSequential(order)};
  // Before C++20 a later store of the same thread continued the sequence too, and programs rely on that.
  if (is_update || before.made.thread == running->id) added.released = before.released;
  if (Releases(order)) {
    running->Release(added.released);
  } else {
    added.released.Join(running->at_release_fence);
  }
  if (history.stores.size() == kKeptStores) history.stores.erase(history.stores.begin());
  history.stores.push_back(std::move(added));
  history.stale_loads = 0;
  memcpy(reinterpret_cast<void*>(location->address), &value, size);
  if (changes) running->glances.Forget(location->address);
  running->glances.NoteAction();
  Describe("writes %s", Shown(value, size).text);
}

void StoreUnseen(Object* location, size_t size) {
  Access(reinterpret_cast<void*>(location->address), size, Use::kAtomicWrite);
  Vector<Stored>& stores = HistoryOf(location, size).stores;
  stores.erase(stores.begin(), stores.end() - 1);
  NoteWrite(IsWatched(stores.back()));
  stores.back().seen.clear();
  stores.back().made = running->Now();
  running->Release(stores.back().released);
}

void ReleaseForLibrary() { running->Release(Global<LibraryStores>().released); }

// The single order of sequentially consistent operations is the one in which they run.
void Fence(int order) {
  if (Acquires(order)) running->Acquire(running->for_acquire_fence);
  if (IsSequential(order)) {
    Raise(Global<Fences>().before, running->clock.ticks);
    running->clock.fenced = Global<Fences>().before;
    running->clock.fenced_stores = stores_made;
  }
  if (Releases(order)) running->Release(running->at_release_fence);
}

void AssemblyFence() {
  // The bytes that lockstep_fences.h sets.
  constexpr uint32_t kFull = 1;
  constexpr uint32_t kLockPrefix = 1 << 16;
  const uint32_t kinds = std::exchange(lockstep_assembly_fence, 0);
  has_run_locked_assembly = has_run_locked_assembly || (kinds & kLockPrefix) != 0;
  Fence((kinds & (kFull | kLockPrefix)) != 0 ? __ATOMIC_SEQ_CST : __ATOMIC_ACQ_REL);
}

}  // namespace lockstep

__attribute__((visibility("default"))) uint32_t lockstep_assembly_fence;
