package main

import (
	"math"
	"os"
	"strconv"
	"sync"
	"time"
)

// churn is a kernel's work, the same in C++: multiplications that each need the one before. A kernel
// that watched the clock would last longer in Go, where reading it costs more.
func churn(state uint64, turns int) uint64 {
	for range turns {
		state *= state | 1
	}
	return state
}

// turnsPerMillisecond is measured, unless run.sh has fixed it for both sides.
var turnsPerMillisecond = sync.OnceValue(func() int {
	if fixed, err := strconv.Atoi(os.Getenv("TURNS_PER_MS")); err == nil {
		return fixed
	}
	const turns = 1 << 20
	fastest := time.Duration(math.MaxInt64)
	for range 20 {
		start := time.Now()
		churned = churn(churned, turns)
		fastest = min(fastest, time.Since(start))
	}
	return int(turns * time.Millisecond / fastest)
})

// churned keeps the compiler from dropping the measured work.
var churned uint64 = 3

func turnsFor(busy time.Duration) int {
	return turnsPerMillisecond() * int(busy) / int(time.Millisecond)
}
