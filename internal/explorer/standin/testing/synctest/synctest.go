// Package synctest stands in for testing/synctest, whose bubble has a scheduler
// and a clock of its own.
package synctest

import (
	"github.com/lockstep/lockstep/internal/explorer/standin"
	"github.com/lockstep/lockstep/internal/explorer/standin/testing"
)

// Test makes the run inconclusive.
func Test(*testing.T, func(*testing.T)) { standin.Escape("calls synctest.Test") }
