// Each way to synchronize orders what it should, and no more.
#include <pthread.h>
#include <semaphore.h>
#include <threads.h>
#include <unistd.h>

#include <barrier>
#include <cstdio>
#include <future>
#include <latch>
#include <semaphore>
#include <shared_mutex>
#include <stdexcept>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

#include "scenario.h"

template <class Mutex>
static void CountUnder() {
  Mutex guard;
  Twice([&] {
    const std::lock_guard lock(guard);
    plain++;
  });
  CHECK(plain == 2);
}

HOLDS(Mutex) { CountUnder<std::mutex>(); }
HOLDS(TimedMutex) { CountUnder<std::timed_mutex>(); }
HOLDS(SharedMutex) { CountUnder<std::shared_timed_mutex>(); }

HOLDS(RecursiveMutex) {
  std::recursive_mutex guard;
  Twice([&] {
    const std::lock_guard outer(guard);
    const std::lock_guard inner(guard);
    plain++;
  });
}

FAILS(WriteUnderAReadLock, "data race.*writes plain at primitives.cpp") {
  std::shared_mutex guard;
  Twice([&] {
    const std::shared_lock lock(guard);
    plain++;
  });
}

FAILS(TryLockMayFail, "exit status 1 at primitives.cpp") {
  Twice([] { CHECK(std::unique_lock(mutex, std::try_to_lock).owns_lock()); });
}

HOLDS(TriesALockForHours) {
  std::timed_mutex guard;
  const std::lock_guard lock(guard);
  Together([&] { CHECK(!guard.try_lock_for(1h)); });
}

HOLDS(SpinLock) {
  pthread_spinlock_t lock;
  pthread_spin_init(&lock, 0);
  Twice([&] {
    pthread_spin_lock(&lock);
    plain++;
    pthread_spin_unlock(&lock);
  });
}

FAILS(LocksInBothOrders, "deadlock") {
  std::mutex other;
  const auto lock_both = [](std::mutex& first, std::mutex& second) {
    const std::lock_guard outer(first);
    const std::lock_guard inner(second);
  };
  Together([&] { lock_both(mutex, other); }, [&] { lock_both(other, mutex); });
}

HOLDS(ScopedLocksInBothOrders) {
  std::mutex other;
  Together([&] { const std::scoped_lock both(mutex, other); }, [&] { const std::scoped_lock both(other, mutex); });
}

HOLDS(Future) {
  std::future<int> result = std::async(std::launch::async, [] { return plain = 1; });
  CHECK(result.wait_for(1s) == std::future_status::ready && result.get() == plain);
}

HOLDS(FutureAtThreadExit) {
  std::promise<int> promise;
  std::future<int> result = promise.get_future();
  const std::jthread worker([&] { promise.set_value_at_thread_exit(plain = 1); });
  CHECK(result.get() == 1 && plain == 1);
}

FAILS(FutureNeverSet, "deadlock") {
  std::promise<int> promise;
  Together([&] { promise.get_future().wait(); });
}

HOLDS(LatchAndBarrier) {
  std::latch latch(2);
  std::barrier barrier(2, []() noexcept { plain++; });
  Twice([&] {
    latch.arrive_and_wait();
    barrier.arrive_and_wait();
    CHECK(plain == 1);
  });
}

HOLDS(PosixBarrier) {
  pthread_barrier_t barrier;
  pthread_barrier_init(&barrier, nullptr, 2);
  Twice([&] {
    flag.fetch_add(1, kRelaxed);
    pthread_barrier_wait(&barrier);
    CHECK(flag.load(kRelaxed) == 2);
  });
}

template <class Post, class Wait>
static void PassThrough(Post post, Wait wait) {
  Together(
      [&] {
        plain = 1;
        post();
      },
      [&] {
        wait();
        CHECK(plain == 1);
      });
}

HOLDS(Semaphore) {
  std::binary_semaphore semaphore(0);
  PassThrough([&] { semaphore.release(); }, [&] { semaphore.acquire(); });
}

HOLDS(PosixSemaphore) {
  sem_t semaphore;
  sem_init(&semaphore, 0, 0);
  PassThrough([&] { sem_post(&semaphore); }, [&] { sem_wait(&semaphore); });
}

HOLDS(AtomicWait) {
  const auto post = [] {
    std::this_thread::sleep_for(10ms);
    flag = 1;
    flag.notify_one();
  };
  PassThrough(post, [] { flag.wait(0); });
}

HOLDS(Pipe) {
  int ends[2];
  char byte = 0;
  CHECK(pipe(ends) == 0);
  PassThrough([&] { CHECK(write(ends[1], "x", 1) == 1); }, [&] { CHECK(read(ends[0], &byte, 1) == 1); });
}

static void SpinOnFlag(std::memory_order order) {
  while (flag.load(order) == 0) {
  }
}

HOLDS(ReleaseAndAcquire) {
  PassThrough([] { flag.store(1, kRelease); }, [] { SpinOnFlag(kAcquire); });
}

FAILS(RelaxedStore, "data race") {
  PassThrough([] { flag.store(1, kRelaxed); }, [] { SpinOnFlag(kAcquire); });
}

FAILS(RelaxedLoad, "data race") {
  PassThrough([] { flag.store(1, kRelease); }, [] { SpinOnFlag(kRelaxed); });
}

template <class Fence>
static void PassBetween(Fence fence) {
  PassThrough(
      [&] {
        fence();
        flag.store(1, kRelaxed);
      },
      [&] {
        SpinOnFlag(kRelaxed);
        fence();
      });
}

HOLDS(Fences) {
  PassBetween([] { std::atomic_thread_fence(std::memory_order_acq_rel); });
}

#ifdef __x86_64__
HOLDS(AssemblyFences) {
  PassBetween([] { asm volatile("mfence" ::: "memory"); });
}

HOLDS(IntrinsicFences) {
  PassBetween([] { _mm_mfence(); });
}

HOLDS(LockPrefixAsAFence) {
  PassBetween([] { asm volatile("lock; addl $0,-4(%%rsp)" ::: "memory", "cc"); });
}

ESCAPES(LockPrefixAsAnAtomic, "unless an instruction with a lock prefix") {
  int count = 0;
  const auto add = [&](int amount) {
    asm volatile("lock xaddl %0, (%1)" : "+r"(amount) : "r"(&count) : "memory", "cc");
    return amount;
  };
  Twice([&] {
    if (add(0) == 0) plain++;
  });
}

FAILS(StoreFenceBeforeALoad, "exit status 1") {
  std::atomic<int> other = 0;
  const auto enter = [](std::atomic<int>& own, const std::atomic<int>& rival) {
    own.store(1, kRelaxed);
    asm volatile("sfence" ::: "memory");
    static std::atomic<int> entered;
    if (rival.load(kRelaxed) == 0) CHECK(entered.fetch_add(1, kRelaxed) == 0);
  };
  Together([&] { enter(flag, other); }, [&] { enter(other, flag); });
}
#endif

HOLDS(VolatileSpin) {
  volatile bool ready = false;
  const auto spin = [&] {
    while (!ready) {
    }
  };
  PassThrough([&] { ready = true; }, spin);
}

FAILS(EndlessSpin, "endless spinning") {
  Together([] {
    while (flag == 0) std::this_thread::sleep_for(1s);
  });
}

HOLDS(CallOnce) {
  std::once_flag once;
  Twice([&] {
    std::call_once(once, [] { plain += ++flag; });
    CHECK(plain == 1);
  });
}

HOLDS(StaticLocal) {
  Twice([] {
    static const int first = ++flag;
    CHECK(first == 1);
  });
}

// Older code mixes volatiles with the compiler's atomics.
HOLDS(VolatileSpinLock) {
  static volatile int locked;
  Twice([] {
    while (__sync_lock_test_and_set(&locked, 1) != 0) {
    }
    plain++;
    __sync_synchronize();
    locked = 0;
  });
}

HOLDS(WideAtomic) {
  struct alignas(16) Pair {
    long first, second;
  };
  std::atomic<Pair> pair = Pair{0, 0};
  const auto spin = [&] {
    while (pair.load().second == 0) {
    }
  };
  PassThrough([&] { pair = {1, 1}; }, spin);
}

HOLDS(StreamLock) {
  Twice([] {
    flockfile(stdout);
    plain += ++flag;
    funlockfile(stdout);
  });
}

HOLDS(C11Threads) {
  static mtx_t guard;
  CHECK(mtx_init(&guard, mtx_plain) == thrd_success);
  const auto add = [](void* /*unused*/) {
    mtx_lock(&guard);
    const int own = ++plain;
    mtx_unlock(&guard);
    return own;
  };
  thrd_t other = {};
  int result = 0;
  CHECK(thrd_create(&other, add, nullptr) == thrd_success);
  const int own = add(nullptr);
  CHECK(thrd_join(other, &result) == thrd_success && own + result == 3);
}
