// The C++ library counts the references to an exception where that cannot be seen. So these order
// its destructor after every handler that has caught it, on whichever thread that was.
#include <cstring>
#include <exception>

#include "real.h"
#include "shadow.h"

namespace lockstep {
namespace {

void DestroyException(void* exception) {
  Destructor destructor = nullptr;
  if (const Entry entry; entry) {
    const Object* object = ObjectAt(exception, "exception");
    running->Acquire(object->released);
    destructor = object->destructor;
  }
  if (destructor != nullptr) destructor(exception);
}

Destructor InPlaceOf(Destructor destructor, void* exception) {
  const Entry entry;
  if (!entry || destructor == nullptr) return destructor;
  ObjectAt(exception, "exception")->destructor = destructor;
  return DestroyException;
}

}  // namespace

extern "C" {
void __real___cxa_throw(void* exception, void* type, Destructor destructor);
void __real___cxa_end_catch();
// An older libc++ lacks this one.
__attribute__((weak)) void* __real___cxa_init_primary_exception(void* exception, void* type, Destructor destructor);
}

HOOK void __wrap___cxa_throw(void* exception, void* type, Destructor destructor) {
  __real___cxa_throw(exception, type, InPlaceOf(destructor, exception));
}

HOOK void* __wrap___cxa_init_primary_exception(void* exception, void* type, Destructor destructor) {
  return __real___cxa_init_primary_exception(exception, type, InPlaceOf(destructor, exception));
}

HOOK void __wrap___cxa_end_catch() {
  if (const Entry entry; entry) {
    const std::exception_ptr caught = std::current_exception();
    void* exception = nullptr;
    memcpy(&exception, static_cast<const void*>(&caught), sizeof(exception));  // its only member
    if (exception != nullptr) running->Release(ObjectAt(exception, "exception")->released);
  }
  __real___cxa_end_catch();
}

}  // namespace lockstep
