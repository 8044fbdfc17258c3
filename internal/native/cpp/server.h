// The life of the process. It runs once up to its first thread, and from there forks a child for each schedule.
#pragma once

namespace lockstep {

// Initialize takes control, if lockstep has started the process. It may be called again.
void Initialize(bool from_instrumented_code);
// Serve returns in each child. Only the first call does anything.
void Serve();

}  // namespace lockstep
