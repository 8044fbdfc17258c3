#include "stacks.h"

#include <link.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <climits>

#include "channel.h"

namespace lockstep {
namespace {

struct InternedCalls {
  Map<const Calls*> by_hash;
};

struct Addresses {
  // Add reports whether there is room for more.
  bool Add(uintptr_t address) {
    words[count++] = address;
    return count < kMost;
  }

  static constexpr uint32_t kMost = 48;
  uint64_t words[kMost];
  uint32_t count = 0;
};

// How many modules had been loaded when lockstep was last told of them.
unsigned long long modules_sent;

int SendModule(dl_phdr_info* module, size_t /*size*/, void* loaded) {
  *static_cast<unsigned long long*>(loaded) = module->dlpi_adds;
  if (module->dlpi_adds == modules_sent) return 1;
  uint64_t start = UINT64_MAX;
  uint64_t end = 0;
  for (int index = 0; index < module->dlpi_phnum; index++) {
    const auto& segment = module->dlpi_phdr[index];
    if (segment.p_type != PT_LOAD) continue;
    start = std::min(start, module->dlpi_addr + segment.p_vaddr);
    end = std::max(end, module->dlpi_addr + segment.p_vaddr + segment.p_memsz);
  }
  char own_path[PATH_MAX] = {};
  const bool is_program = module->dlpi_name[0] == '\0' && readlink("/proc/self/exe", own_path, PATH_MAX - 1) > 0;
  Send(Event::kModule, {module->dlpi_addr, start, end}, is_program ? own_path : module->dlpi_name);
  return 0;
}

void SendAddresses(const Addresses& addresses) {
  unsigned long long loaded = 0;
  dl_iterate_phdr(SendModule, &loaded);
  modules_sent = loaded;
  Send(Event::kStack, addresses.words, addresses.count);
}

_Unwind_Reason_Code AddFrame(_Unwind_Context* frame, void* addresses) {
  int interrupted = 0;
  const uintptr_t address = _Unwind_GetIPInfo(frame, &interrupted);
  // lockstep looks just before a return address, and a signal's address is that of the instruction itself.
  return static_cast<Addresses*>(addresses)->Add(address + interrupted) ? _URC_NO_REASON : _URC_END_OF_STACK;
}

}  // namespace

uint64_t HashCall(const Calls* outer, uintptr_t return_address) {
  const uint64_t mixed = ((outer == nullptr ? 0 : outer->hash) + return_address) * 0x9e3779b97f4a7c15;
  return mixed ^ mixed >> 29;
}

const Calls* CallStack::Intern() {
  size_t known = frames_.size();
  while (known > 0 && frames_[known - 1].calls == nullptr) known--;
  const Calls* outer = known == 0 ? nullptr : frames_[known - 1].calls;
  for (; known < frames_.size(); known++) {
    Frame& frame = frames_[known];
    const uint64_t hash = HashCall(outer, frame.return_address);
    const Calls*& calls = Global<InternedCalls>().by_hash[hash];
    if (calls == nullptr) calls = new (Arena::Take(sizeof(Calls))) Calls{outer, frame.return_address, hash};
    frame.calls = calls;
    outer = calls;
  }
  return outer;
}

void SendStack(uintptr_t return_address, const Calls* calls) {
  Addresses addresses;
  addresses.Add(return_address);
  while (calls != nullptr && addresses.Add(calls->return_address)) calls = calls->outer;
  SendAddresses(addresses);
}

void SendStack() {
  Addresses addresses;
  _Unwind_Backtrace(AddFrame, &addresses);
  SendAddresses(addresses);
}

}  // namespace lockstep
