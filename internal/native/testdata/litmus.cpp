// Runs the litmus test that its arguments spell out, one for each thread, and prints what every read
// saw and what x and y hold in the end. litmus_test.go says how an instruction is written.
#include <array>
#include <atomic>
#include <cstdio>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

namespace {

struct Instruction {
  char kind;
  char location;
  int order;
  int value;
};

std::array<std::atomic<int>, 2> locations;

void Execute(const std::vector<Instruction>& instructions, std::vector<int>& seen) {
  for (const auto& [kind, name, order_number, value] : instructions) {
    std::atomic<int>& location = locations[name == 'y' ? 1 : 0];
    const auto order = static_cast<std::memory_order>(order_number);
    if (kind == 'R') seen.push_back(location.load(order));
    if (kind == 'W') location.store(value, order);
    if (kind == 'U') seen.push_back(location.exchange(value, order));
    if (kind == 'F') std::atomic_thread_fence(order);
  }
}

std::vector<Instruction> Parse(const char* text) {
  std::vector<Instruction> instructions;
  std::istringstream words(text);
  for (Instruction next = {}; words >> next.kind >> next.location >> next.order >> next.value;) {
    instructions.push_back(next);
  }
  return instructions;
}

}  // namespace

int main(int count, char** arguments) {
  std::vector<std::vector<Instruction>> programs;
  for (int index = 1; index < count; index++) programs.push_back(Parse(arguments[index]));
  std::vector<std::vector<int>> seen(programs.size());
  std::vector<std::thread> threads;
  threads.reserve(programs.size());
  for (size_t index = 0; index < programs.size(); index++) {
    threads.emplace_back([&, index] { Execute(programs[index], seen[index]); });
  }
  for (std::thread& thread : threads) thread.join();
  for (const std::vector<int>& values : seen) {
    for (const int value : values) std::printf("%d ", value);
  }
  std::printf("%d %d", locations[0].load(), locations[1].load());
}
