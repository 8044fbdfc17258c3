// What the compiler calls before plain reads and writes, and the library functions that do such things unseen.
#include <malloc.h>
#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <utility>

#include "real.h"
#include "scheduler.h"
#include "server.h"
#include "shadow.h"

namespace lockstep {
namespace {

// A loop on a plain variable takes no step, and would keep the thread that could end it from running.
constexpr uint32_t kAccessesPerStep = 100'000;

// Where instrumented code has called free or delete, until free is reached.
uintptr_t freed_from;

void PlainAccess(const Entry& entry, const void* address, size_t size, Use use) {
  if (!entry) return;
  if (++running->accesses_since_step == kAccessesPerStep) {
    Step({Kind::kYield});
    NoteWrite(false);  // it may just as well be a long computation
  }
  const bool watched = Access(address, size, use);
  if (use == Use::kRead && running->mutexes_held > 0) {
    running->glances.Add(reinterpret_cast<uintptr_t>(address), size, address);
  }
  const Fiber* own = running->fiber;
  if (use == Use::kWrite && (watched || address < own->stack_start || address >= own->stack_end)) NoteWrite(watched);
}

void Copy(const Entry& entry, void* to, const void* from, size_t size) {
  PlainAccess(entry, from, size, Use::kRead);
  PlainAccess(entry, to, size, Use::kWrite);
}

// Free checks a block only if instrumented code frees it. A library may do so after counting
// references in a way that cannot be seen.
void Free(const Entry& entry, void* block) {
  if (!entry || block == nullptr) return;
  const size_t size = malloc_usable_size(block);
  if (freed_from != 0) {
    running->return_address = std::exchange(freed_from, 0);
    Access(block, size, Use::kFree);
  }
  Forget(block, size);
}

// A Freeing marks the time during which a call of instrumented code frees a block.
struct Freeing {
  explicit Freeing(void* return_address = __builtin_return_address(0)) {
    if (const Entry entry; entry) freed_from = reinterpret_cast<uintptr_t>(return_address);
  }
  ~Freeing() {
    if (const Entry entry; entry) freed_from = 0;
  }
  Freeing(const Freeing&) = delete;
  Freeing& operator=(const Freeing&) = delete;
};

}  // namespace

HOOK void __tsan_init() { Initialize(true); }

HOOK void __tsan_func_entry(void* return_address) {
  if (const Entry entry; entry) running->calls.Enter(reinterpret_cast<uintptr_t>(return_address));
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

// The linker sends what the program calls to __wrap_NAME, and __real_NAME to the library; see compiler.go.
extern "C" void* __real_memmove(void* to, const void* from, size_t size);
extern "C" void* __real_memset(void* to, int byte, size_t size);
extern "C" int __real_memcmp(const void* one, const void* other, size_t size);

#define COPY(name)                                           \
  HOOK void* name(void* to, const void* from, size_t size) { \
    Copy(Entry(), to, from, size);                           \
    return __real_memmove(to, from, size);                   \
  }

#define FILL(name)                                   \
  HOOK void* name(void* to, int byte, size_t size) { \
    PlainAccess(Entry(), to, size, Use::kWrite);     \
    return __real_memset(to, byte, size);            \
  }

COPY(__wrap_memcpy)
COPY(__wrap_memmove)
COPY(__tsan_memcpy)
COPY(__tsan_memmove)
FILL(__wrap_memset)
FILL(__tsan_memset)

HOOK int __wrap_memcmp(const void* one, const void* other, size_t size) {
  if (const Entry entry; entry) {
    size_t compared = 0;
    while (compared < size && static_cast<const char*>(one)[compared] == static_cast<const char*>(other)[compared])
      compared++;
    compared = std::min(compared + 1, size);
    PlainAccess(entry, one, compared, Use::kRead);
    PlainAccess(entry, other, compared, Use::kRead);
  }
  return __real_memcmp(one, other, size);
}

// No operator delete takes more than a size and an alignment.
#define FREEING(name)                                                      \
  extern "C" void __real_##name(void* block, size_t second, size_t third); \
  HOOK void __wrap_##name(void* block, size_t second, size_t third) {      \
    const Freeing freeing;                                                 \
    __real_##name(block, second, third);                                   \
  }

FREEING(_ZdlPv)
FREEING(_ZdlPvm)
FREEING(_ZdaPv)
FREEING(_ZdaPvm)
FREEING(_ZdlPvSt11align_val_t)
FREEING(_ZdlPvmSt11align_val_t)

HOOK void __wrap_free(void* block) {
  const Freeing freeing;
  free(block);
}

INTERPOSE void free(void* block) noexcept {
  Free(Entry(), block);
  // The search for the real function may itself free a message, which is then lost.
  static thread_local bool searching __attribute__((tls_model("initial-exec")));
  if (std::exchange(searching, true)) return;
  const auto real_free = REAL(free);
  searching = false;
  real_free(block);
}

INTERPOSE void* realloc(void* block, size_t size) noexcept {
  Free(Entry(), block);
  return REAL(realloc)(block, size);
}

INTERPOSE int munmap(void* start, size_t size) noexcept {
  if (const Entry entry; entry) Forget(start, size);
  return REAL(munmap)(start, size);
}

}  // namespace lockstep
