#pragma once

#include <pthread.h>

#include "shadow.h"

namespace lockstep {

constexpr char kMutex[] = "mutex";

// StepOn is Step for the object at an address, whose memory must not be freed or written meanwhile.
bool StepOn(const volatile void* address, const Operation& operation);

// For condition variables, which let go of a mutex within a step of their own.
int LockMutex(pthread_mutex_t* mutex, Nanoseconds deadline);
int ReleaseMutex(pthread_mutex_t* mutex);

}  // namespace lockstep
