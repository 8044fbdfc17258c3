// Runs the workload read from standard input on Taskflow, with the same kernels as
// the engine's BenchmarkWorkers, and prints the result in Go's benchmark format.
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <sstream>
#include <string>
#include <taskflow/taskflow.hpp>
#include <vector>

using Clock = std::chrono::steady_clock;

struct Node {
  long turns;  // negative for a dummy
  std::vector<int> after;
};

struct Workload {
  long launches;
  int workers;
  std::vector<Node> nodes;
};

struct alignas(64) Tally {
  long runs = 0;
  std::uint64_t state = 0;
};

static std::uint64_t churn(std::uint64_t state, long turns) {
  for (long turn = 0; turn < turns; turn++) state *= state | 1;
  return state;
}

static Workload read_workload() {
  Workload workload{};
  std::cin >> workload.launches >> workload.workers >> std::ws;
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream fields(line);
    Node node;
    fields >> node.turns;
    for (int earlier; fields >> earlier;) node.after.push_back(earlier);
    workload.nodes.push_back(node);
  }
  return workload;
}

static void build(tf::Taskflow& graph, const std::vector<Node>& nodes, std::vector<Tally>& tallies) {
  std::vector<tf::Task> tasks;
  for (const Node& node : nodes) {
    Tally* tally = &tallies[tasks.size()];
    tf::Task task = graph.placeholder();
    if (node.turns >= 0) {
      task.work([tally, turns = node.turns] {
        if (turns > 0) tally->state = churn(turns, turns);
        tally->runs++;
      });
    }
    for (int earlier : node.after) task.succeed(tasks.at(earlier));
    tasks.push_back(task);
  }
}

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fprintf(stderr, "usage: workers NAME MILLISECONDS < WORKLOAD\n");
    return 2;
  }
  const Workload workload = read_workload();
  const std::chrono::milliseconds budget(std::atoi(argv[2]));
  std::vector<Tally> tallies(workload.nodes.size());
  tf::Taskflow graph;
  build(graph, workload.nodes, tallies);

  tf::Executor executor(workload.workers);
  long steps = 0;
  const auto start = Clock::now();
  for (; Clock::now() - start < budget; steps++) executor.run_n(graph, workload.launches).wait();
  const double per_step = std::chrono::duration<double, std::nano>(Clock::now() - start).count() / steps;

  const long want = steps * workload.launches;
  for (size_t index = 0; index < tallies.size(); index++) {
    if (workload.nodes[index].turns >= 0 && tallies[index].runs != want) {
      std::fprintf(stderr, "node %zu ran %ld times, want %ld\n", index, tallies[index].runs, want);
      return 1;
    }
  }
  std::printf("%s\t%ld\t%.0f ns/op\t%.2f ns/node\n", argv[1], steps, per_step,
              per_step / (workload.launches * tallies.size()));
}
