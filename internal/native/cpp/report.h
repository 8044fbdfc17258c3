// Tells lockstep what has come of a step, or of the run.
#pragma once

#include "channel.h"

namespace lockstep {

// Describe adds to the step in hand what came of it, when the run is traced.
__attribute__((format(printf, 1, 2))) void Describe(const char* format, ...);
// SendOutputSize places what the program has printed among the steps of a trace.
void SendOutputSize();

// Fail ends the run. The number is an exit status or a signal, or for a race whether it may be none.
[[noreturn]] void Fail(Failure failure, int number = 0, const char* text = nullptr);
// FailUnlessIgnored returns if the user has asked to ignore failures at this place.
void FailUnlessIgnored(Failure failure, int number = 0);

}  // namespace lockstep
