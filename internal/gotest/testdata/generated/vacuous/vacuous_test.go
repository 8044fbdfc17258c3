package vacuous

import (
	"os"
	"testing"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/properties/linear"
)

func TestAllInputsSkipped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rapid.Int().Filter(func(int) bool { return false }).Draw(t, "none")
	})
}

func TestNothingSideBySide(t *testing.T) {
	linear.Check(t, linear.Spec[chan int]{
		New: func() chan int { return make(chan int) },
		Operations: []linear.Operation[chan int]{
			linear.Do("receive", func(c chan int) { <-c }).WaitsWhile(func(chan int) bool { return true }),
		},
	})
}

func TestAssertsOnAllChecks(t *testing.T) {
	longest := 0
	rapid.Check(t, func(t *rapid.T) { longest = max(longest, len(rapid.SliceOf(rapid.Int()).Draw(t, "list"))) })
	if longest == 0 {
		t.Fatal("every list was empty")
	}
}

func TestStartsAProcess(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		if rapid.Int().Draw(t, "n") > 5 {
			os.StartProcess("absent", nil, nil)
		}
	})
}

func FuzzSkips(f *testing.F) {
	f.Fuzz(func(t *testing.T, _ int) { t.Skip() })
}

func FuzzWithoutSeeds(f *testing.F) {
	f.Fuzz(func(t *testing.T, _ int) { t.Fail() })
}
