#pragma once

#include <ctime>

#include "thread.h"

namespace lockstep {

// These turn the program's times into virtual time. A null one never comes.
Nanoseconds DeadlineOf(clockid_t clock, const timespec* time);
Nanoseconds DeadlineAfter(const timespec* span);

}  // namespace lockstep
