// A lossless hand-off of buffers between two threads, and a test of it that knows nothing of lockstep.
// See docs/cpp.md.
//
//   lockstep c++ -std=c++17 -O1 -o handoff handoff.cpp
//   lockstep run -- ./handoff
//
// Each of these switches plants a bug that a plain run seldom or never shows:
//
//   -DDROP_BUFFER      a push stops waiting for room after one wake-up, and loses its buffer
//   -DLOSE_WAKE_UP     a thread notifies without the mutex, and only a timeout makes up for that
//   -DRELAXED_PUBLISH  a slot is published by a relaxed store
#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdio>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace {

#ifdef RELAXED_PUBLISH
constexpr auto kPublish = std::memory_order_relaxed;
#else
constexpr auto kPublish = std::memory_order_release;
#endif

// A Bell lets one thread sleep until something holds that the other changes without a lock.
class Bell {
 public:
  void Ring() {
#ifndef LOSE_WAKE_UP
    // With the mutex held, the other thread cannot be between its check and its sleep.
    const std::lock_guard lock(mutex_);
#endif
    rung_.notify_one();
  }

  // Await returns at the next ring, or at once if holds is true.
  template <class Predicate>
  void Await(Predicate holds) {
    std::unique_lock lock(mutex_);
    if (!holds()) rung_.wait_for(lock, std::chrono::milliseconds(100));
  }

 private:
  std::mutex mutex_;
  std::condition_variable rung_;
};

class HandOff {
 public:
  void Push(int buffer) {
    const size_t head = head_.load(std::memory_order_relaxed);
    const auto has_room = [&] { return head - tail_.load(std::memory_order_acquire) < slots_.size(); };
#ifdef DROP_BUFFER
    room_.Await(has_room);
    if (!has_room()) return;
#else
    while (!has_room()) room_.Await(has_room);
#endif
    slots_[head % slots_.size()] = buffer;
    head_.store(head + 1, kPublish);
    news_.Ring();
  }

  void Close() {
    closed_.store(true, std::memory_order_release);
    news_.Ring();
  }

  // Pop returns nothing once the hand-off is closed and empty.
  std::optional<int> Pop() {
    const size_t tail = tail_.load(std::memory_order_relaxed);
    const auto has_buffer = [&] { return head_.load(std::memory_order_acquire) != tail; };
    const auto has_news = [&] { return has_buffer() || closed_.load(std::memory_order_acquire); };
    while (!has_news()) news_.Await(has_news);
    if (!has_buffer()) return std::nullopt;
    const int buffer = slots_[tail % slots_.size()];
    tail_.store(tail + 1, std::memory_order_release);
    room_.Ring();
    return buffer;
  }

 private:
  std::array<int, 2> slots_ = {};
  std::atomic<size_t> head_ = 0;
  std::atomic<size_t> tail_ = 0;
  std::atomic<bool> closed_ = false;
  Bell room_;
  Bell news_;
};

}  // namespace

int main() {
  const std::vector<int> sent = {1, 2, 3, 4, 5};
  std::vector<int> received;
  HandOff hand_off;
  std::thread consumer([&] {
    while (const std::optional<int> buffer = hand_off.Pop()) received.push_back(*buffer);
  });
  for (const int buffer : sent) hand_off.Push(buffer);
  hand_off.Close();
  consumer.join();
  if (received == sent) return 0;
  std::printf("%zu buffers were sent, and %zu received\n", sent.size(), received.size());
  return 1;
}
