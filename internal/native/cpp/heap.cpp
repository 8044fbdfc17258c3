// Memory that is allocated, freed and mapped. Freed blocks are reused as usual, since ABA bugs need that.
#include <malloc.h>
#include <sys/mman.h>

#include <cstdlib>
#include <utility>

#include "real.h"
#include "server.h"
#include "shadow.h"

extern "C" void __libc_free(void* block);
// The linker sends these to the functions of the plain names, which are below.
extern "C" void __real_free(void* block);
extern "C" void* __real_realloc(void* block, size_t size);

namespace lockstep {
namespace {

// Where instrumented code has called free or delete, until free is reached.
uintptr_t freed_from;

// The search for a real function may itself allocate and free, and copes with a refusal.
thread_local bool searching __attribute__((tls_model("initial-exec")));

template <class Search>
auto UnlessSearching(const Search& search) -> decltype(search()) {
  if (std::exchange(searching, true)) return nullptr;
  const auto found = search();
  searching = false;
  return found;
}

auto RealFree() {
  return UnlessSearching([] { return REAL(free); });
}

// Free checks a block against earlier uses only if instrumented code frees it.
// A library may do so after counting references in a way that cannot be seen.
void Free(const Entry& entry, void* block) {
  if (!entry || block == nullptr) return;
  const size_t size = malloc_usable_size(block);
  if (freed_from != 0) {
    running->return_address = std::exchange(freed_from, 0);
    Access(block, size, Use::kFree);
  }
  Forget(block, size);
  // Another allocator may hand the block out again by a function that is not seen here.
  if (RealFree() == __libc_free) MarkFreed(block, size);
}

void* Allocated(void* block) {
  RealFree();  // or the first search for it may come inside another, which is freeing its last message
  if (const Entry entry; entry && block != nullptr) Forget(block, malloc_usable_size(block));
  return block;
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

void* Mapped(void* start, size_t size, int protection, int flags) {
  if (const Entry entry; entry && start != MAP_FAILED) {
    Forget(start, size);
    has_shared_memory = has_shared_memory || ((flags & MAP_SHARED) != 0 && protection != PROT_READ);
  }
  return start;
}

}  // namespace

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
  __real_free(block);
}

HOOK void* __wrap_realloc(void* block, size_t size) {
  const Freeing freeing;
  return __real_realloc(block, size);
}

INTERPOSE void free(void* block) noexcept {
  Free(Entry(), block);
  if (const auto real = RealFree()) real(block);
}

// NOLINTBEGIN(bugprone-macro-parentheses): these are lists of parameters and of arguments
#define ALLOCATING(name, parameters, arguments)                   \
  INTERPOSE void* name parameters noexcept {                      \
    const auto real = UnlessSearching([] { return REAL(name); }); \
    return real == nullptr ? nullptr : Allocated(real arguments); \
  }
// NOLINTEND(bugprone-macro-parentheses)

ALLOCATING(malloc, (size_t size), (size))
ALLOCATING(calloc, (size_t count, size_t size), (count, size))
ALLOCATING(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
ALLOCATING(memalign, (size_t alignment, size_t size), (alignment, size))
ALLOCATING(valloc, (size_t size), (size))
ALLOCATING(pvalloc, (size_t size), (size))

INTERPOSE int posix_memalign(void** block, size_t alignment, size_t size) noexcept {
  const int error = REAL(posix_memalign)(block, alignment, size);
  if (error == 0) Allocated(*block);
  return error;
}

INTERPOSE void* realloc(void* block, size_t size) noexcept {
  Free(Entry(), block);
  void* moved = REAL(realloc)(block, size);
  Allocated(moved == nullptr && size > 0 ? block : moved);
  return moved;
}

INTERPOSE void* mmap(void* hint, size_t size, int protection, int flags, int descriptor, off_t offset) noexcept {
  return Mapped(REAL(mmap)(hint, size, protection, flags, descriptor, offset), size, protection, flags);
}

INTERPOSE void* mmap64(void* hint, size_t size, int protection, int flags, int descriptor, off_t offset) noexcept {
  return Mapped(REAL(mmap64)(hint, size, protection, flags, descriptor, offset), size, protection, flags);
}

INTERPOSE int munmap(void* start, size_t size) noexcept {
  if (const Entry entry; entry) Forget(start, size);
  return REAL(munmap)(start, size);
}

}  // namespace lockstep
