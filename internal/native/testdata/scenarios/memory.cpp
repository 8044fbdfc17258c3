// Threads' lives, their memory, and crashes.
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <sys/mman.h>

#include <cassert>
#include <cstdio>
#include <cstring>
#include <future>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "scenario.h"

HOLDS(ManyThreads) {
  constexpr int kThreads = 100;
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int count = 0; count < kThreads; count++) threads.emplace_back([] { flag++; });
  threads.clear();
  CHECK(flag == kThreads);
}

HOLDS(ThreadLocals) {
  struct Counted {
    ~Counted() { flag += value; }
    int value = 0;
  };
  Twice([] {
    thread_local Counted own;
    own.value++;
    std::this_thread::yield();
    CHECK(own.value == 1);
  });
  CHECK(flag == 2);
}

HOLDS(Rethrow) {
  Twice([] {
    const int own = ++flag;
    try {
      try {
        throw std::runtime_error(std::to_string(own));
      } catch (...) {
        std::this_thread::yield();
        throw;
      }
    } catch (const std::exception& caught) {
      CHECK(caught.what() == std::to_string(own));
    }
  });
}

HOLDS(PosixExitUnwinds) {
  Twice([] {
    const std::lock_guard lock(mutex);
    pthread_exit(nullptr);
  });
}

HOLDS(SharedPointer) {
  const auto shared = std::make_shared<std::string>(100, 'x');
  Twice([shared] { CHECK(shared->back() == 'x'); });
}

HOLDS(ReusedMemory) {
  Twice([] {
    for (int round = 0; round < 3; round++) flag += static_cast<int>(std::vector<int>(round + 1, 1).size());
  });
}

HOLDS(NeighbouringBytes) {
  static char bytes[2];
  Together([] { bytes[0] = 1; }, [] { bytes[1] = 1; });
  CHECK(bytes[0] == bytes[1]);
}

FAILS(RaceOnAMemberOfALocal, "data race") {
  struct {
    int first, second;
  } pair = {};
  std::thread other([&pair] { pair.second = 1; });
  pair.second = 2;
  other.join();
}

FAILS(RaceInMemcpy, "data race.*memory.cpp") {
  std::string target(200, ' ');
  const std::string source(200, 'x');
  Twice([&] { std::memcpy(target.data(), source.data(), source.size()); });
}

FAILS(FreedWhileInUse, "data race.*frees") {
  auto owner = std::make_unique<int>(1);
  std::thread reader([borrowed = owner.get()] { flag.store(*borrowed, kRelaxed); });
  while (flag.load(kRelaxed) == 0) std::this_thread::yield();
  owner.reset();
  reader.join();
}

FAILS(LostUpdate, "assertion failed at memory.cpp") {
  Twice([] { flag = flag + 1; });
  assert(flag == 2);
}

FAILS(NullPointer, "SIGSEGV at memory.cpp") {
  std::atomic<int*> pointer = &plain;
  Together([&] { pointer = nullptr; }, [&] { flag = pointer == nullptr ? 0 : *pointer; });
}

FAILS(UncaughtException, "SIGABRT(?s:.*)the second") {
  Twice([] {
    if (++flag == 2) throw std::runtime_error("the second");
  });
}

FAILS(UsedAfterFree, "use after free at memory.cpp") {
  auto owner = std::make_unique<int>(1);
  std::thread reader([borrowed = owner.get()] {
    std::this_thread::sleep_for(1s);
    plain = *borrowed;
  });
  owner.reset();
  reader.join();
}

FAILS(RaceInSnprintf, "data race") {
  char text[16];
  Twice([&] { CHECK(std::snprintf(text, sizeof(text), "%d", 1) == 1); });
}

FAILS(RaceOnAString, "data race") {
  std::string text;
  Twice([&] { text += "x"; });
}

FAILS(BugAfterAThrow, "exit status 1") {
  Twice([] {
    try {
      throw std::runtime_error("handled");
    } catch (const std::exception&) {
      flag = flag + 1;
    }
  });
  CHECK(flag == 2);
}

FAILS(ExitInsideTheLibrary, "exit status 3") {
  Together([] { errx(3, "gave up"); });
}

HOLDS(ExceptionThroughAFuture) {
  struct Error {
    std::string text;
  };
  std::packaged_task<void()> task([] { throw Error{std::string(100, 'x')}; });
  std::future<void> result = task.get_future();
  const std::jthread worker(std::move(task));
  try {
    result.get();
  } catch (const Error& error) {
    CHECK(error.text.back() == 'x');
  }
}

HOLDS(AtomicSharedPointer) {
  std::atomic<std::shared_ptr<int>> shared = std::make_shared<int>(1);
  Together([&] { shared = std::make_shared<int>(2); }, [&] { CHECK(*shared.load() > 0); });
}

HOLDS(Names) {
  Twice([] {
    const std::string own = std::to_string(++flag);
    char name[16];
    CHECK(pthread_setname_np(pthread_self(), own.c_str()) == 0);
    std::this_thread::yield();
    CHECK(pthread_getname_np(pthread_self(), name, sizeof(name)) == 0 && name == own);
  });
}

// What one schedule writes there must not reach the next.
FAILS(BugInSharedMemory, "exit status 1") {
  void* page = mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  auto& count = *static_cast<std::atomic<int>*>(page);
  Twice([&] { count = count + 1; });
  CHECK(count >= 2);
}

FAILS(RaceWithRealloc, "data race") {
  auto* block = static_cast<char*>(std::calloc(16, 1));
  void* moved = nullptr;
  Together([block] { flag.store(*block, kRelaxed); },
           [&] {
             std::this_thread::sleep_for(1s);
             moved = std::realloc(block, 4096);
           });
  std::free(moved);
}

HOLDS(DlerrorKeepsItsMessage) {
  Together([] {
    CHECK(dlopen("no-such-library.so", RTLD_NOW) == nullptr);
    sched_yield();
    CHECK(dlerror() != nullptr);
  });
}
