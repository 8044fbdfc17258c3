#include "channel.h"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <iterator>

#include "real.h"
#include "scheduler.h"

namespace lockstep {
namespace {

constexpr uint64_t kProtocol = 1;
// lockstep looks for this name in a file, to know that it has the runtime.
constexpr char kChannelVariable[] = "LOCKSTEP_NATIVE_CHANNEL";
enum : uint8_t { kProgram, kLockstep };

// An answer usually comes within a microsecond, unless the two sides share a processor.
// So after a spin that fails, more and more waits go straight to sleep.
class Spinner {
 public:
  bool Spin() {
    if (rest_ > 0) {
      rest_--;
      return false;
    }
    for (int turn = 0; turn < kTurns; turn++) {
      if (__atomic_load_n(&shared->turn, __ATOMIC_ACQUIRE) == kProgram) {
        last_rest_ = 0;
        return true;
      }
    }
    last_rest_ = std::min(2 * last_rest_ + 1, kMaxRest);
    rest_ = last_rest_;
    return false;
  }

 private:
  static constexpr int kTurns = 200'000;
  static constexpr int kMaxRest = 255;
  int rest_ = 0;
  int last_rest_ = 0;
};

Spinner spinner;

void Futex(int operation, uint32_t value) { REAL(syscall)(SYS_futex, &shared->turn, operation, value, nullptr); }

}  // namespace

void Attach() {
  const char* descriptor_text = getenv(kChannelVariable);
  if (descriptor_text == nullptr) return;
  const int descriptor = static_cast<int>(strtol(descriptor_text, nullptr, 10));
  void* mapped = REAL(mmap)(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (mapped == MAP_FAILED) return;
  close(descriptor);
  unsetenv(kChannelVariable);  // the program's children run free
  shared = static_cast<Shared*>(mapped);
  shared->process = getpid();
  Send(Event::kHello, {kProtocol});
}

void Send(Event event, const uint64_t* words, uint32_t count, const char* text) {
  const uint64_t text_bytes = text == nullptr ? 0 : strnlen(text, 4096);
  const uint32_t size = 1 + count + (text_bytes + 7) / 8;
  if (shared->size + size > std::size(shared->events)) Ask();
  uint64_t* place = shared->events + shared->size;
  place[0] = static_cast<uint64_t>(event) | uint64_t{count} << 8 | text_bytes << 32;
  for (uint32_t index = 0; index < count; index++) place[1 + index] = words[index];
  if (text != nullptr) memcpy(place + 1 + count, text, text_bytes);
  shared->size += size;
}

void HandOver() {
  __atomic_store_n(&shared->turn, kLockstep, __ATOMIC_SEQ_CST);
  if (__atomic_load_n(&shared->asleep[kLockstep], __ATOMIC_SEQ_CST) != 0) Futex(FUTEX_WAKE, 1);
}

void AwaitTurn() {
  if (spinner.Spin()) return;
  __atomic_store_n(&shared->asleep[kProgram], 1, __ATOMIC_SEQ_CST);
  while (__atomic_load_n(&shared->turn, __ATOMIC_SEQ_CST) != kProgram) Futex(FUTEX_WAIT, kLockstep);
  __atomic_store_n(&shared->asleep[kProgram], 0, __ATOMIC_RELAXED);
}

int64_t Ask() {
  HandOver();
  AwaitTurn();
  if (shared->answer == kStop) End(0);
  return shared->answer;
}

void End(int status) {
  Send(Event::kEnd, {StepsTaken(), static_cast<uint64_t>(status), kReported, UnpickedSteps()});
  shared->ended = kReported;
  HandOver();
  REAL(_exit)(0);
  __builtin_unreachable();
}

}  // namespace lockstep
