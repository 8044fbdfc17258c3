// The life of the process. It runs once up to its first thread, and from there forks a child for each schedule.
#pragma once

namespace lockstep {

// Initialize takes control, if lockstep has started the process. It may be called again.
void Initialize();
// Serve returns in each child. Only the first call does anything.
void Serve();

inline bool has_run_instrumented_code;
// The program has mapped memory that its children would all write to.
inline bool has_shared_memory;

}  // namespace lockstep
