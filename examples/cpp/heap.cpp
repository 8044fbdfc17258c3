// A first-fit allocator that lockstep can check. See docs/subjects.md.
//
//   g++ -std=c++17 -o heap heap.cpp
//   lockstep check heap --subject ./heap
//
// It places and aligns blocks unlike lockstep's own ring heap, and still holds.
// With -DROUND_DOWN it records lengths rounded the wrong way, and blocks overlap.
#include <cstdint>
#include <iostream>
#include <map>
#include <optional>
#include <sstream>
#include <string>

using Number = std::int64_t;

constexpr Number kAlignment = 16;

class Heap {
 public:
  explicit Heap(Number bytes = 0) : bytes_(bytes) {}

  bool could_hold(Number size) const { return size > 0 && size <= bytes_; }

  // Returns the offset of the lowest gap that is large enough.
  std::optional<Number> allocate(Number size) {
    Number offset = 0;
    for (auto [start, length] : blocks_) {
      if (start - offset >= size) break;
      offset = start + length;
    }
    if (bytes_ - offset < size) return std::nullopt;
#ifdef ROUND_DOWN
    blocks_[offset] = size / kAlignment * kAlignment;
#else
    blocks_[offset] = (size + kAlignment - 1) / kAlignment * kAlignment;
#endif
    return offset;
  }

  void release(Number offset) { blocks_.erase(offset); }

 private:
  Number bytes_;
  std::map<Number, Number> blocks_;  // offset to length
};

std::string answer(Heap& heap, const std::string& line) {
  std::istringstream words(line);
  std::string verb;
  Number first = 0;
  Number second = 0;
  words >> verb >> first >> second;

  if (line == "lockstep 1 heap") return "ready 1 alignment=" + std::to_string(kAlignment);
  if (verb == "new") {  // new BYTES WINDOW
    heap = Heap(first);
    return "ok " + std::to_string(first);
  }
  if (verb == "allocate") {  // allocate ID SIZE
    if (!heap.could_hold(second)) return "refused";
    std::optional<Number> offset = heap.allocate(second);
    return offset ? "ok " + std::to_string(*offset) : "full";
  }
  if (verb == "release") {  // release ID OFFSET
    heap.release(second);
    return "ok";
  }
  return "unsupported: this is a heap, for version 1";
}

int main() {
  Heap heap;
  for (std::string line; std::getline(std::cin, line);) {
    std::cout << answer(heap, line) << std::endl;  // endl flushes
  }
}
