// A core tracker that lockstep can check. See docs/subjects.md.
//
//   g++ -std=c++17 -o tracker tracker.cpp
//   lockstep check tracker --subject ./tracker
//
// With -DNARROW_MASK its masks keep only 64 bits, and the 22nd cluster breaks it.
// With -DDEVICE_CLUSTERS=N it declares its device: 24 fits, and 48 is too large for it.
#include <bitset>
#include <cstdint>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

using Number = std::int64_t;

#ifdef NARROW_MASK
using Mask = std::bitset<64>;
#else
using Mask = std::bitset<128>;
#endif

constexpr Number kCapacity = 42;  // clusters, at three bits each
constexpr Number kMaxSchedulers = 64;
// A shape has a bit for each core of a cluster, and the lowest is the AIC's.
constexpr unsigned kAiv0 = 2;
constexpr unsigned kAiv1 = 4;

class Tracker {
 public:
  // The serial path: deal every cluster, and keep one scheduler's tracker.
  bool assign(Number clusters, Number schedulers, Number index) {
    if (!valid(clusters, schedulers, index)) return false;
    std::vector<Tracker> trackers(schedulers);
    for (Number c = 0; c < clusters; c++) trackers[c % schedulers].add(c, clusters);
    *this = trackers[index];
    return true;
  }

  // The barrier-free path: a scheduler works out its own share.
  bool assign_share(Number clusters, Number schedulers, Number index) {
    if (!valid(clusters, schedulers, index)) return false;
    *this = Tracker();
    for (Number c = index; c < clusters; c += schedulers) add(c, clusters);
    return true;
  }

  bool dispatch(Number index, Number token) {
    if (!owns(index) || (occupied_ & bit(index)).any()) return false;
    Core& core = cores_[index];
    (core.running == 0 ? core.running : core.pending) = token;
    idle_ &= ~bit(index);
    occupied_ |= bit(index);
    return true;
  }

  // Applies a status word, and appends the tokens that it completes.
  bool observe(Number index, Number token, bool fin, std::vector<Number>& completed) {
    if (!owns(index)) return false;
    Core& core = cores_[index];
    if (token == 0 || token != (core.pending != 0 ? core.pending : core.running)) return true;
    if (core.pending != 0) {
      completed.push_back(core.running);
      core.running = core.pending;
      core.pending = 0;
    }
    if (fin) {
      completed.push_back(core.running);
      core.running = 0;
      idle_ |= bit(index);
    }
    occupied_ &= ~bit(index);
    return true;
  }

  Mask running() const { return all_ & ~idle_; }
  Mask idle(unsigned shape) const { return candidates(idle_, shape); }
  Mask pending(unsigned shape) const { return candidates(all_ & ~occupied_, shape) & ~idle(shape); }

  std::vector<Number> ids() const {
    std::vector<Number> ids;
    for (const Core& core : cores_) ids.push_back(core.id);
    return ids;
  }

 private:
  struct Core {
    Number id, running = 0, pending = 0;
  };

  static Mask bit(Number index) { return Mask(1) << index; }

  static bool valid(Number clusters, Number schedulers, Number index) {
    return schedulers >= 1 && schedulers <= kMaxSchedulers && index >= 0 && index < schedulers && clusters >= 1 &&
           clusters <= kCapacity * schedulers;
  }

  Number size() const { return static_cast<Number>(cores_.size()); }
  bool owns(Number index) const { return index >= 0 && index < size(); }

  void add(Number cluster, Number clusters) {
    aic_ |= bit(size());
    for (Number id : {cluster, clusters + 2 * cluster, clusters + 2 * cluster + 1}) {
      all_ |= bit(size());
      cores_.push_back({id});
    }
    idle_ = all_;
  }

  Mask candidates(Mask usable, unsigned shape) const {
    if (shape == kAiv0 || shape == kAiv1) return usable & ~aic_;
    Mask clusters = aic_;
    for (int part = 0; part < 3; part++) {
      if ((shape >> part & 1) != 0) clusters &= usable >> part;
    }
    return clusters;
  }

  Mask all_, aic_, idle_, occupied_;
  std::vector<Core> cores_;
};

// The rest speaks the protocol.

std::string ok(const std::vector<Number>& numbers) {
  std::string reply = "ok";
  for (Number number : numbers) reply += " " + std::to_string(number);
  return reply;
}

std::string ok(const Mask& mask) {
  std::vector<Number> bits;
  for (std::size_t bit = 0; bit < mask.size(); bit++) {
    if (mask[bit]) bits.push_back(static_cast<Number>(bit));
  }
  return ok(bits);
}

std::string answer(Tracker& tracker, const std::string& line) {
  std::istringstream words(line);
  std::string verb;
  Number first = 0;
  Number second = 0;
  Number third = 0;
  words >> verb >> first >> second >> third;

  if (line == "lockstep 1 tracker") {
    std::string ready = "ready 1 capacity=" + std::to_string(kCapacity);
#ifdef DEVICE_CLUSTERS
    ready += " clusters=" + std::to_string(DEVICE_CLUSTERS);
#endif
    return ready + " schedulers=" + std::to_string(kMaxSchedulers);
  }
  if (verb == "assign") return tracker.assign(first, second, third) ? "ok" : "refused";
  if (verb == "share") return tracker.assign_share(first, second, third) ? "ok" : "refused";
  if (verb == "dispatch") return tracker.dispatch(first, second) ? "ok" : "refused";
  if (verb == "ack" || verb == "fin") {
    std::vector<Number> completed;
    return tracker.observe(first, second, verb == "fin", completed) ? ok(completed) : "refused";
  }
  if (verb == "ids") return ok(tracker.ids());
  if (verb == "running") return ok(tracker.running());
  if (verb == "idle") return ok(tracker.idle(first));
  if (verb == "pending") return ok(tracker.pending(first));
  return "unsupported: this is a tracker, for version 1";
}

int main() {
  Tracker tracker;
  for (std::string line; std::getline(std::cin, line);) {
    std::cout << answer(tracker, line) << std::endl;  // endl flushes
  }
}
