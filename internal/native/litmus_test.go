package native

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/search"
)

var litmusVariants = flag.Int("litmus-variants", 5, "how many variants of each shape of litmus test to run")

// shapes has the usual litmus tests, by their names in the literature.
var shapes = map[string]string{
	"MP":     "Wx0 Wy0 | Ry0 Rx0",
	"MP+rs":  "Wx0 Wy0 | Wy0 | Ry0 Rx0",
	"SB":     "Wx0 Ry0 | Wy0 Rx0",
	"SB+rfi": "Wx0 Rx0 Ry0 | Wy0 Ry0 Rx0",
	"LB":     "Rx0 Wy0 | Ry0 Wx0",
	"R":      "Wx0 Wy0 | Wy0 Rx0",
	"S":      "Wx0 Wy0 | Ry0 Wx0",
	"2+2W":   "Wx0 Wy0 | Wy0 Wx0",
	"CoRR":   "Wx0 Wx0 | Wx0 | Rx0 Rx0 Rx0",
	"WRC":    "Wx0 | Rx0 Wy0 | Ry0 Rx0",
	"RWC":    "Wx0 | Rx0 Ry0 | Wy0 Rx0",
	"WRW+WR": "Wx0 | Rx0 Wy0 | Wy0 Rx0",
	"Z6":     "Wx0 Wy0 | Uy0 Ry0 | Wy0 Rx0",
	"IRIW":   "Wx0 | Wy0 | Rx0 Ry0 | Ry0 Rx0",
}

// parseLitmus reads threads parted by bars. An instruction is its kind, its location and its order. Writes store 1, 2...
func parseLitmus(text string) (test litmus) {
	written := 0
	for thread, words := range strings.Split(text, "|") {
		for word := range strings.FieldsSeq(words) {
			next := instruction{thread: thread, kind: word[0], location: word[1], order: order(word[2] - '0')}
			if next.writes() {
				written++
				next.value = written
			}
			test = append(test, next)
		}
	}
	return test
}

// vary gives a shape random orders, fences and exchanges. Strong orders are common, since they forbid the most.
func (l litmus) vary(dice *rand.Rand) (varied litmus) {
	strength := dice.Float64()
	orderOf := func(weak ...order) order {
		if dice.Float64() < strength {
			return sequential
		}
		return weak[dice.IntN(len(weak))]
	}
	for index, each := range l {
		if index > 0 && l[index-1].thread == each.thread && dice.IntN(3) == 0 {
			fence := orderOf(acquire, release, acquireRelease, sequential)
			varied = append(varied, instruction{thread: each.thread, kind: 'F', location: 'x', order: fence})
		}
		switch {
		case each.kind == 'R':
			each.order = orderOf(relaxed, acquire)
		case each.kind == 'U' || dice.IntN(4) == 0:
			each.kind, each.order = 'U', orderOf(relaxed, acquire, release, acquireRelease)
		default:
			each.order = orderOf(relaxed, release)
		}
		varied = append(varied, each)
	}
	return varied
}

func (l litmus) arguments() []string {
	threads := make([]string, l[len(l)-1].thread+1)
	for _, each := range l {
		threads[each.thread] += fmt.Sprintf("%c%c%d %d ", each.kind, each.location, each.order, each.value)
	}
	return threads
}

func outcomesOf(t *testing.T, program string, test litmus) map[string]bool {
	of := newDriver(Input{Program: program, Arguments: test.arguments()})
	defer of.Close()
	running, outcomes := of.Target.(*target), map[string]bool{}
	limits := driver.Limits{Schedules: 30 * len(test), Visit: func(*search.Result) {
		outcomes[running.process.printed(0, running.process.outputSize())] = true
	}}
	if outcome := of.Sample(t.Context(), of.CaseOf(&running.input, 1), limits); outcome.Verdict != search.Held {
		t.Fatalf("%q is %s: %s", test.arguments(), outcome.Verdict, outcome.Reason)
	}
	return outcomes
}

func TestLitmusTestsShowNothingForbidden(t *testing.T) {
	program := build(t, *gcc, "-O1", "testdata/litmus.cpp")
	tests, allowed, reached := 0, 0, 0
	for name, shape := range shapes {
		for variant := range *litmusVariants {
			test := parseLitmus(shape).vary(rand.New(rand.NewPCG(uint64(variant), uint64(len(shape)))))
			permitted, seen := test.allowed(), outcomesOf(t, program, test)
			for outcome := range seen {
				if !permitted[outcome] {
					t.Errorf("%s, as %q, shows the forbidden outcome %s", name, test.arguments(), outcome)
				}
			}
			tests, allowed, reached = tests+1, allowed+len(permitted), reached+len(seen)
		}
	}
	t.Logf("%d tests show %d of their %d allowed outcomes", tests, reached, allowed)
}

func TestLitmusTestsShowWeakOutcomes(t *testing.T) {
	program := build(t, *gcc, "-O1", "testdata/litmus.cpp")
	for test, outcome := range map[string]string{
		"Wx0 Wy3 | Ry0 Rx0":             "2 0 1 2",
		"Wx0 Wy0 | Ry2 Rx0":             "2 0 1 2",
		"Wx0 Wy0 | Ry0 Fx5 Rx0":         "2 0 1 2",
		"Wx5 Ry5 | Wy5 Rx2":             "0 0 1 2",
		"Wx0 Fx4 Ry0 | Wy0 Fx4 Rx0":     "0 0 1 2",
		"Wx0 Fx5 Ry0 | Wy3 Rx2":         "0 0 1 2",
		"Wx0 | Rx0 Wy0 | Ry2 Rx0":       "1 2 0 1 2",
		"Wx3 | Wy3 | Rx2 Ry2 | Ry2 Rx2": "1 0 2 0 1 2",
	} {
		if !outcomesOf(t, program, parseLitmus(test))[outcome] {
			t.Errorf("%s never shows %s", test, outcome)
		}
	}
}
