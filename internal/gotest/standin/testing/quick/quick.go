// Package quick stands in for testing/quick, which would take its seed from the real clock.
package quick

import (
	"math/rand"
	"testing/quick"

	controlled "github.com/lockstep/lockstep/internal/gotest/standin/math/rand"
)

// Check is quick.Check.
func Check(f any, config *quick.Config) error { return quick.Check(f, seeded(config)) }

// CheckEqual is quick.CheckEqual.
func CheckEqual(f, g any, config *quick.Config) error { return quick.CheckEqual(f, g, seeded(config)) }

func seeded(config *quick.Config) *quick.Config {
	var copied quick.Config
	if config != nil {
		copied = *config
	}
	if copied.Rand == nil {
		copied.Rand = rand.New(rand.NewSource(controlled.Global.Int63()))
	}
	return &copied
}
