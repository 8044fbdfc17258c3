// How the runtime reaches what it has taken the place of.
#pragma once

#include <dlfcn.h>

namespace lockstep {

inline void* FindReal(const char* name) {
  // Condition variables also exist in an older layout, which a plain search may find first.
  void* found = __builtin_strncmp(name, "pthread_cond_", 13) == 0 ? dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2") : nullptr;
  return found != nullptr ? found : dlsym(RTLD_NEXT, name);
}

}  // namespace lockstep

// REAL(name) is the library's own function of that name.
#define REAL(name) REAL_AS(name, #name)
#define REAL_AS(name, symbol)                                 \
  ([] {                                                       \
    static void* cached;                                      \
    void* found = __atomic_load_n(&cached, __ATOMIC_RELAXED); \
    if (found == nullptr) {                                   \
      found = lockstep::FindReal(symbol);                     \
      __atomic_store_n(&cached, found, __ATOMIC_RELAXED);     \
    }                                                         \
    return reinterpret_cast<decltype(&(name))>(found);        \
  }())

// A function that takes the place of a library's. The program's own definition, if it has one, wins.
#define INTERPOSE extern "C" __attribute__((weak, visibility("default")))
// A function that instrumented code calls.
#define HOOK extern "C" __attribute__((visibility("default")))
