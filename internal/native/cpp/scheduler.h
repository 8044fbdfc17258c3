// Runs one thread at a time, in the order that lockstep picks, and keeps virtual time.
#pragma once

#include <cstdint>

#include "thread.h"

namespace lockstep {

// AddThread makes a thread that is ready to start. The first is the one that is running.
Thread* AddThread(Fiber* fiber);
bool IsConcurrent();

// Step lets other threads run until it is this one's turn to do an operation.
// It returns false if the deadline came before the operation was ready.
bool Step(const Operation& operation);
// EndThread gives the processor away for good.
[[noreturn]] void EndThread();
// Choose returns a number below count, where any would be correct. 0 is the plainest.
uint32_t Choose(uint32_t count);

// The step in hand has only read.
void NoteReadOnly();
// It has written something. If another thread may be watching that, nobody counts as idle any more.
void NoteWrite(bool watched);
// IsShown reports whether the step in hand is in a trace.
bool IsShown();

Nanoseconds Now();
// ReadClock is Now for the program, which takes time.
Nanoseconds ReadClock();
// RestedTime is how much of it has passed with no thread running.
Nanoseconds RestedTime();
// SetAlarm says when a signal is due, which lockstep cannot deliver.
void SetAlarm(Nanoseconds deadline);
uint64_t StepsTaken();
// UnpickedSteps is how many of those have come since lockstep last picked one.
uint64_t UnpickedSteps();

}  // namespace lockstep
