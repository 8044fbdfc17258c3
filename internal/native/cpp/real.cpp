#include "real.h"

#include <dlfcn.h>

#include <cstring>

extern "C" lockstep::Real __start_lockstep_reals[];
extern "C" lockstep::Real __stop_lockstep_reals[];

namespace lockstep {

void* Find(Real& real) {
  void* found = __atomic_load_n(&real.address, __ATOMIC_RELAXED);
  if (found != nullptr) return found;
  // Condition variables also exist in an older layout, which a plain search may find first.
  constexpr char kPrefix[] = "pthread_cond_";
  if (strncmp(real.name, kPrefix, sizeof(kPrefix) - 1) == 0) found = dlvsym(RTLD_NEXT, real.name, "GLIBC_2.3.2");
  if (found == nullptr) found = dlsym(RTLD_NEXT, real.name);
  __atomic_store_n(&real.address, found, __ATOMIC_RELAXED);
  return found;
}

void FindAllReals() {
  for (Real* real = __start_lockstep_reals; real != __stop_lockstep_reals; real++) Find(*real);
  dlerror();  // not every library has them all
}

}  // namespace lockstep
