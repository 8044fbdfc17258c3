// What the compiler calls around functions, and before plain reads and writes.
#include "accesses.h"

#include "real.h"
#include "scheduler.h"
#include "server.h"

namespace lockstep {

// A loop on a plain variable takes no step, and would keep the thread that could end it from running.
constexpr uint32_t kAccessesPerStep = 100'000;

void PlainAccess(const Entry& entry, const void* address, size_t size, Use use) {
  if (!entry) return;
  if (++running->accesses_since_step == kAccessesPerStep) {
    Step({Kind::kYield});
    NoteWrite(false);  // it may just as well be a long computation
  }
  const bool watched = Access(address, size, use);
  const Fiber* own = running->fiber;
  const bool is_local = !watched && address >= own->stack_start && address < own->stack_end;
  if (use == Use::kWrite && !is_local) NoteWrite(watched);
  // A local that is read under a second mutex is likely to be shared all the same.
  if (use == Use::kRead && running->mutexes_held > (is_local ? 1 : 0)) {
    running->glances.Add(reinterpret_cast<uintptr_t>(address), size, address);
  }
}

HOOK void __tsan_init() { Initialize(); }

HOOK void __tsan_func_entry(void* return_address) {
  if (const Entry entry; entry) {
    has_run_instrumented_code = true;
    running->calls.Enter(reinterpret_cast<uintptr_t>(return_address));
  }
}

HOOK void __tsan_func_exit() {
  if (const Entry entry; entry) running->calls.Leave();
}

#define ACCESSES(size)                                                                                      \
  HOOK void __tsan_read##size(void* address) { PlainAccess(Entry(), address, size, Use::kRead); }           \
  HOOK void __tsan_write##size(void* address) { PlainAccess(Entry(), address, size, Use::kWrite); }         \
  HOOK void __tsan_unaligned_read##size(void* address) { PlainAccess(Entry(), address, size, Use::kRead); } \
  HOOK void __tsan_unaligned_write##size(void* address) { PlainAccess(Entry(), address, size, Use::kWrite); }

ACCESSES(1)
ACCESSES(2)
ACCESSES(4)
ACCESSES(8)
ACCESSES(16)

HOOK void __tsan_read_range(void* address, size_t size) { PlainAccess(Entry(), address, size, Use::kRead); }
HOOK void __tsan_write_range(void* address, size_t size) { PlainAccess(Entry(), address, size, Use::kWrite); }
HOOK void __tsan_vptr_read(void** address) { PlainAccess(Entry(), address, sizeof(void*), Use::kRead); }

// A destructor stores the table that its object already has, which harms no reader.
HOOK void __tsan_vptr_update(void** address, void* table) {
  if (*address != table) PlainAccess(Entry(), address, sizeof(void*), Use::kWrite);
}

}  // namespace lockstep
