#pragma once

#include <cstddef>

#include "shadow.h"

namespace lockstep {

// PlainAccess checks a read or write that is not atomic, which the program is about to do.
void PlainAccess(const Entry& entry, const void* address, size_t size, Use use);

}  // namespace lockstep
