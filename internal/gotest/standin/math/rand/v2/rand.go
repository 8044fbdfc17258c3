// Package rand stands in for the global generator of math/rand/v2. Its seed is
// a choice of the explorer's, so runs differ and replays do not.
package rand

import (
	"math/rand/v2"

	"github.com/lockstep/lockstep/internal/gotest/standin"
)

// seeds is how many sequences a program can meet.
const seeds = 1 << 16

// Global has, as methods, the functions that this package does not.
var Global = rand.New(source{})

type generator struct {
	rand.PCG
	seeded bool
}

type source struct{}

func (source) Uint64() uint64 {
	state := standin.Observe(standin.Local[generator])
	if !standin.Peek(&state.seeded) {
		seed := standin.Self().Choose(seeds)
		standin.Self().Do(func() {
			state.Seed(uint64(seed), seeds)
			state.seeded = true
		})
	}
	return standin.Observe(state.Uint64)
}

type integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// N is rand.N.
func N[Int integer](n Int) Int {
	if n <= 0 {
		panic("invalid argument to N")
	}
	return Int(Global.Uint64N(uint64(n)))
}
