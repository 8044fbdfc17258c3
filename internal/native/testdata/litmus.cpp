// Each test ends with status 1 on one outcome. The C++ memory model forbids
// that outcome, unless the test's name begins with "allowed".
#include <atomic>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr auto kRelaxed = std::memory_order_relaxed;
constexpr auto kAcquire = std::memory_order_acquire;
constexpr auto kRelease = std::memory_order_release;
constexpr auto kSeqCst = std::memory_order_seq_cst;

std::atomic<int> x, y;
int a, b, c, d;

void Together(const std::vector<std::function<void()>>& bodies) {
  std::vector<std::jthread> threads(bodies.begin(), bodies.end());
}

bool MessagePassing(std::memory_order store, std::memory_order load) {
  Together({[&] { x.store(1, kRelaxed), y.store(1, store); }, [&] { a = y.load(load), b = x.load(kRelaxed); }});
  return a == 1 && b == 0;
}

bool StoreBuffering(std::memory_order fence) {
  auto side = [fence](std::atomic<int>& mine, const std::atomic<int>& other) {
    mine.store(1, kRelaxed);
    std::atomic_thread_fence(fence);
    return other.load(kRelaxed);
  };
  Together({[&] { a = side(x, y); }, [&] { b = side(y, x); }});
  return a == 0 && b == 0;
}

bool IndependentReads(std::memory_order store, std::memory_order load) {
  Together({[&] { x.store(1, store); }, [&] { y.store(1, store); }, [&] { a = x.load(load), b = y.load(load); },
            [&] { c = y.load(load), d = x.load(load); }});
  return a == 1 && b == 0 && c == 1 && d == 0;
}

bool ReadCoherence() {
  Together({[] { x.store(1, kRelaxed); }, [] { x.store(2, kRelaxed); },
            [] { a = x.load(kRelaxed), b = x.load(kRelaxed); }, [] { c = x.load(kRelaxed), d = x.load(kRelaxed); }});
  return (a != 0 && b == 0) || (a == 1 && b == 2 && c == 2 && d == 1);
}

bool Causality() {
  Together({[] { x.store(1, kRelaxed); }, [] { a = x.load(kRelaxed), y.store(1, kRelease); },
            [] { b = y.load(kAcquire), c = x.load(kRelaxed); }});
  return a == 1 && b == 1 && c == 0;
}

bool ReleaseSequence() {
  Together({[] { x.store(1, kRelaxed), y.store(1, kRelease); }, [] { y.fetch_add(10, kRelaxed); },
            [] { a = y.load(kAcquire), b = x.load(kRelaxed); }});
  return a == 11 && b == 0;
}

bool LostUpdate() {
  auto add = [] { x.fetch_add(1, kRelaxed); };
  Together({add, add, add});
  return x != 3;
}

bool MixedStoreBuffering() {
  Together(
      {[] { x.store(1, kRelaxed), std::atomic_thread_fence(kSeqCst), a = y.load(kRelaxed); }, [] { y = 1, b = x; }});
  return a == 0 && b == 0;
}

}  // namespace

int main(int /*count*/, char** arguments) {
  const std::map<std::string, std::function<bool()>> tests = {
      {"message", [] { return MessagePassing(kRelease, kAcquire); }},
      {"allowed_message", [] { return MessagePassing(kRelease, kRelaxed); }},
      {"buffering", [] { return StoreBuffering(kSeqCst); }},
      {"allowed_buffering", [] { return StoreBuffering(std::memory_order_acq_rel); }},
      {"mixed_buffering", MixedStoreBuffering},
      {"independent", [] { return IndependentReads(kSeqCst, kSeqCst); }},
      {"allowed_independent", [] { return IndependentReads(kRelease, kAcquire); }},
      {"coherence", ReadCoherence},
      {"causality", Causality},
      {"sequence", ReleaseSequence},
      {"update", LostUpdate},
  };
  return tests.at(arguments[1])() ? 1 : 0;
}
