// Small programs with known answers. The program runs the one that its argument names, or lists them all.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <thread>

using namespace std::chrono_literals;

// The pattern must match the violation, or the reason why there is no verdict.
bool Register(const char* name, const char* verdict, const char* pattern, void (*body)());

#define SCENARIO(name, verdict, pattern)                                         \
  static void name();                                                            \
  static const bool registered_##name = Register(#name, verdict, pattern, name); \
  static void name()

#define HOLDS(name) SCENARIO(name, "held", "")
#define FAILS(name, pattern) SCENARIO(name, "violated", pattern)
#define ESCAPES(name, pattern) SCENARIO(name, "inconclusive", pattern)

#define CHECK(condition) ((condition) ? void() : std::exit(1))

constexpr auto kRelaxed = std::memory_order_relaxed;
constexpr auto kAcquire = std::memory_order_acquire;
constexpr auto kRelease = std::memory_order_release;

inline std::atomic<int> flag;
inline int plain;
inline std::mutex mutex;
inline std::condition_variable condition;

template <class... Bodies>
void Together(Bodies... bodies) {
  std::thread threads[] = {std::thread(bodies)...};
  for (std::thread& thread : threads) thread.join();
}

template <class Body>
void Twice(Body body) {
  Together(body, body);
}
