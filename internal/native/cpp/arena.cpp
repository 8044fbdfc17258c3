#include "arena.h"

#include <sys/mman.h>

#include "real.h"

namespace lockstep {

void Arena::Reserve() {
  void* mapped =
      REAL(mmap)(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED) GiveUp("the system refuses 16 GiB of address space for watching it");
  madvise(mapped, kBytes, MADV_NOHUGEPAGE);  // each schedule would copy a huge page
  next_ = static_cast<char*>(mapped);
  end_ = next_ + kBytes;
}

}  // namespace lockstep
