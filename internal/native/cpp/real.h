// How the runtime reaches what it has taken the place of.
#pragma once

namespace lockstep {

struct Real {
  const char* name;
  void* address;  // null until it has been found
};

void* Find(Real& real);
// FindAllReals spares each call a search, which would clear an error that dlerror has yet to report.
void FindAllReals();

}  // namespace lockstep

// REAL(name) is the library's own function of that name. The linker gathers a list of them in one section.
#define REAL(name) REAL_AS(name, #name)
#define REAL_AS(name, symbol)                                                                                     \
  ([] {                                                                                                           \
    __attribute__((used, section("lockstep_reals"), aligned(sizeof(Real)))) static Real real = {symbol, nullptr}; \
    return reinterpret_cast<decltype(&(name))>(Find(real));                                                       \
  }())

// A function that takes the place of a library's. The program's own definition, if it has one, wins.
#define INTERPOSE extern "C" __attribute__((weak, visibility("default")))
// A function that instrumented code calls.
#define HOOK INTERPOSE
