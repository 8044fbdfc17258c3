// A single-producer, single-consumer ring that lockstep can check. See docs/subjects.md.
//
//   g++ -std=c++17 -o ring ring.cpp
//   lockstep check handoff --subject ./ring
//
// With -DDROP_ON_FULL a push onto a full ring claims success and loses the item.
#include <atomic>
#include <cstdint>
#include <iostream>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

using Number = std::int64_t;

class Ring {
 public:
  explicit Ring(std::size_t capacity) : slots_(capacity) {}

  bool try_push(Number item) {
    std::uint64_t head = head_.load(std::memory_order_relaxed);
    if (head - tail_.load(std::memory_order_acquire) == slots_.size()) {
#ifdef DROP_ON_FULL
      return true;
#else
      return false;
#endif
    }
    slots_[head % slots_.size()] = item;
    head_.store(head + 1, std::memory_order_release);
    return true;
  }

  std::optional<Number> try_pop() {
    std::uint64_t tail = tail_.load(std::memory_order_relaxed);
    if (tail == head_.load(std::memory_order_acquire)) return std::nullopt;
    Number item = slots_[tail % slots_.size()];
    tail_.store(tail + 1, std::memory_order_release);
    return item;
  }

  void close() { closed_ = true; }
  bool closed() const { return closed_; }

 private:
  std::vector<Number> slots_;
  std::atomic<std::uint64_t> head_{0}, tail_{0};
  std::atomic<bool> closed_{false};
};

std::string answer(std::optional<Ring>& ring, const std::string& line) {
  std::istringstream words(line);
  std::string verb;
  Number number = 0;
  words >> verb >> number;

  if (line == "lockstep 1 handoff") return "ready 1 close=1";
  if (verb == "new") {
    ring.emplace(number);
    return "ok " + std::to_string(number);
  }
  if (verb == "push") return ring->closed() ? "closed" : ring->try_push(number) ? "ok" : "full";
  if (verb == "pop") {
    bool closed = ring->closed();  // read first, or an item pushed just before a close could be missed
    if (std::optional<Number> item = ring->try_pop()) return "ok " + std::to_string(*item);
    return closed ? "closed" : "empty";
  }
  if (verb == "close") {
    ring->close();
    return "ok";
  }
  return "unsupported: this is a hand-off ring, for version 1";
}

int main() {
  std::optional<Ring> ring;
  for (std::string line; std::getline(std::cin, line);) {
    std::cout << answer(ring, line) << std::endl;  // endl flushes
  }
}
