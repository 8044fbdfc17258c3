// Package rand stands in for the global generator of math/rand.
package rand

import (
	"math/rand"

	"github.com/lockstep/lockstep/internal/gotest/standin"
	global "github.com/lockstep/lockstep/internal/gotest/standin/math/rand/v2"
)

// Global has, as methods, the functions that this package does not.
var Global = rand.New(source{})

// seeded is the run's generator once the program has called Seed.
type seeded struct{ source rand.Source64 }

type source struct{}

func (source) Seed(seed int64) {
	standin.Self().Do(func() { standin.Local[seeded]().source = rand.NewSource(seed).(rand.Source64) })
}

func (s source) Int63() int64 { return int64(s.Uint64() &^ (1 << 63)) }

func (source) Uint64() uint64 {
	if source := standin.Observe(func() rand.Source64 { return standin.Local[seeded]().source }); source != nil {
		return standin.Observe(source.Uint64)
	}
	return global.Global.Uint64()
}

// Seed is rand.Seed.
func Seed(seed int64) { source{}.Seed(seed) }

// Read is rand.Read. Global's would keep bytes from one run for the next.
func Read(p []byte) (int, error) { return rand.New(source{}).Read(p) }
