package fuzz_test

import (
	"flag"
	"log"
	"math/rand/v2"
	"testing"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/check/checktest"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/properties"
)

// TestMain all but turns off Go's minimizer, unless -fuzzminimizetime is given.
// It would spend up to a minute on each new input, and failures have their own shrinker.
func TestMain(m *testing.M) {
	if err := flag.Set("test.fuzzminimizetime", "1x"); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

func FuzzHeap(f *testing.F)     { fuzzSuite(f, "heap") }
func FuzzTracker(f *testing.F)  { fuzzSuite(f, "tracker") }
func FuzzHandoff(f *testing.F)  { fuzzSuite(f, "handoff") }
func FuzzProfiler(f *testing.F) { fuzzSuite(f, "profiler") }
func FuzzGraph(f *testing.F)    { fuzzSuite(f, "graph") }
func FuzzSignals(f *testing.F)  { fuzzSuite(f, "signals") }
func FuzzEngine(f *testing.F)   { fuzzSuite(f, "engine") }
func FuzzContract(f *testing.F) { fuzzSuite(f, "contract") }

func fuzzSuite(f *testing.F, name string) {
	target, err := check.Find(properties.Suites(), name)
	if err != nil {
		f.Fatal(err)
	}
	addSeeds(f)
	of := check.NewDriver(target, suite.Params{})
	f.Cleanup(of.Close)
	// The fuzzer minimizes by running near copies of a failure; one report serves them all.
	reports := map[string]string{}
	f.Fuzz(func(t *testing.T, data []byte) {
		switch result, err := check.RunBytes(t.Context(), of, data); {
		case err != nil:
			t.Fatal(err)
		case result.Reason != "":
			t.Fatalf("inconclusive: %s", result.Reason)
		case result.Failed != nil:
			bug := result.Failed.Violation.String()
			if reports[bug] == "" {
				reports[bug] = checktest.Report(t, of, result.Failed)
			}
			t.Fatal(reports[bug])
		}
	})
}

// addSeeds spans the lengths from the simplest case to a long one, because the
// fuzzer is slow to grow its inputs.
func addSeeds(f *testing.F) {
	f.Add([]byte{})
	random := rand.NewChaCha8([32]byte{})
	for length := 64; length <= 8192; length *= 2 {
		for range 3 {
			seed := make([]byte, length)
			_, _ = random.Read(seed) // it does not fail
			seed[0] = byte(min(length/8, 255))
			f.Add(seed)
		}
	}
}
