package fuzz

// LockstepCounters has a counter for each edge of the packages that are built for fuzzing.
func LockstepCounters() []byte { return coverage() }
