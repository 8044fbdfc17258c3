// Runs the layer read from standard input on Taskflow, with the same kernels as
// the engine's BenchmarkWorkers, and prints results in Go's benchmark format.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

#include <taskflow/taskflow.hpp>

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr int layers = 40;

struct Node {
  bool has_kernel;
  std::vector<int> after;
};

struct alignas(64) Tally {
  long runs = 0;
};

static std::vector<Node> read_layer() {
  std::vector<Node> layer;
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream fields(line);
    Node node;
    fields >> std::boolalpha >> node.has_kernel;
    for (int earlier; fields >> earlier;) node.after.push_back(earlier);
    layer.push_back(node);
  }
  return layer;
}

static void measure(const std::vector<Node>& layer, bool busy, int workers, const char* suffix, Clock::duration budget) {
  std::vector<Tally> tallies(layer.size());
  std::vector<tf::Task> tasks;
  tf::Taskflow graph;
  for (const Node& node : layer) {
    Tally* tally = &tallies[tasks.size()];
    tf::Task task = graph.placeholder();
    if (node.has_kernel) {
      task.work([tally, busy] {
        if (busy) {
          for (auto start = Clock::now(); Clock::now() - start < 20us;) {}
        }
        tally->runs++;
      });
    }
    for (int earlier : node.after) task.succeed(tasks.at(earlier));
    tasks.push_back(task);
  }

  tf::Executor executor(workers);
  long steps = 0;
  auto start = Clock::now();
  for (; Clock::now() - start < budget; steps++) executor.run_n(graph, layers).wait();
  double per_step = std::chrono::duration<double, std::nano>(Clock::now() - start).count() / steps;

  for (size_t index = 0; index < layer.size(); index++) {
    if (layer[index].has_kernel && tallies[index].runs != steps * layers) {
      std::fprintf(stderr, "node %zu ran %ld times, want %ld\n", index, tallies[index].runs, steps * layers);
      std::exit(1);
    }
  }
  std::printf("BenchmarkWorkers/kernel=%s/workers=%d/impl=taskflow%s\t%ld\t%.0f ns/op\t%.2f ns/node\n",
              busy ? "20us" : "empty", workers, suffix, steps, per_step, per_step / (layers * layer.size()));
}

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fprintf(stderr, "usage: decode NAME-SUFFIX MILLISECONDS < LAYER\n");
    return 2;
  }
  std::vector<Node> layer = read_layer();
  for (bool busy : {false, true}) {
    for (int workers : {1, 2}) measure(layer, busy, workers, argv[1], std::chrono::milliseconds(std::atoi(argv[2])));
  }
}
