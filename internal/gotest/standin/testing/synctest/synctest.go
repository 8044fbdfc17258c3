// Package synctest stands in for testing/synctest, whose bubbles would have a
// scheduler and a clock of their own.
package synctest

import (
	"github.com/lockstep/lockstep/internal/gotest/standin"
	"github.com/lockstep/lockstep/internal/gotest/standin/testing"
)

// Test is synctest.Test.
func Test(t *testing.T, f func(*testing.T)) { testing.RunInBubble(t, f) }

// Wait is synctest.Wait.
func Wait() { standin.AwaitBubble() }
