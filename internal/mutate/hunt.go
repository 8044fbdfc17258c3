package mutate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/worker"
)

// A Hunt searches for faults with the ordinary `check`: all suites, an empty
// corpus, and no word of what to expect. Close it.
type Hunt struct {
	Checkout Checkout
	Seed     uint64
	Budget   time.Duration
	Out      string

	// healthy has the checkout built as it is, with and without the race detector, once that is needed.
	healthy map[bool]build
}

type build struct {
	*Binary
	err error
}

// A Result says whether a fault was caught. Sizes are after shrinking.
type Result struct {
	ID          string `json:"id"`
	Caught      bool   `json:"caught"`
	Invariant   string `json:"invariant"`
	Operations  int    `json:"operations"`
	Preemptions int    `json:"preemptions"`
	File        string `json:"file"`
	Suite       string `json:"suite,omitempty"`
	Cause       string `json:"cause,omitempty"`
	// Cases counts those of the suite that caught the fault, or else of all suites.
	Cases         int     `json:"cases"`
	SearchSeconds float64 `json:"search_seconds"`
	ShrinkSeconds float64 `json:"shrink_seconds"`
	// Reason is set if the search of a surviving fault was inconclusive, or could not use the race detector.
	Reason string `json:"reason,omitempty"`
	// Race says that the search had the race detector.
	Race bool `json:"race,omitempty"`
	// Kind and Change describe a mutant.
	Kind   Kind   `json:"kind,omitempty"`
	Change string `json:"change,omitempty"`
}

// Prepare builds the checkout as it is, so that an error there is not taken for a fault's.
func (h *Hunt) Prepare(ctx context.Context) error { return h.healthyBuild(ctx, hook.RaceEnabled).err }

func (h *Hunt) healthyBuild(ctx context.Context, race bool) build {
	built, known := h.healthy[race]
	if !known {
		built.Binary, built.err = h.Checkout.buildWith(ctx, Fault{}, race)
		if h.healthy == nil {
			h.healthy = map[bool]build{}
		}
		h.healthy[race] = built
	}
	return built
}

// Close removes what the hunt has built.
func (h *Hunt) Close() {
	for _, built := range h.healthy {
		if built.err == nil {
			built.Remove()
		}
	}
}

// Run searches for one fault, and if it survives, once more with the race detector. It is an error if the
// fault does not apply or compile, or if what fails with it does not hold without it.
func (h *Hunt) Run(ctx context.Context, fault Fault) (Result, error) {
	result, err := h.search(ctx, fault, hook.RaceEnabled)
	if err == nil && !result.Caught && !result.Race {
		result, err = h.searchForRaces(ctx, fault, result)
	}
	if mutant := fault.Mutant; mutant != nil {
		result.Kind, result.Change = mutant.Kind, mutant.String()
	}
	return result, err
}

func (h *Hunt) searchForRaces(ctx context.Context, fault Fault, survived Result) (Result, error) {
	// The detector needs cgo on most systems, and some have none.
	if err := h.healthyBuild(ctx, true).err; err != nil {
		survived.Reason = cmp.Or(survived.Reason, "it was not tried with -race, since "+err.Error())
		return survived, ctx.Err()
	}
	second, err := h.search(ctx, fault, true)
	if !second.Caught {
		second.Cases += survived.Cases
		second.Reason = cmp.Or(survived.Reason, second.Reason)
	}
	second.SearchSeconds = math.Round(1000*(survived.SearchSeconds+second.SearchSeconds)) / 1000
	return second, err
}

func (h *Hunt) search(ctx context.Context, fault Fault, race bool) (result Result, err error) {
	faulty, err := h.Checkout.buildWith(ctx, fault, race)
	if err != nil {
		return Result{}, err
	}
	defer faulty.Remove()
	// Real goroutines are left out: a catch has to replay.
	arguments := []string{
		"check", "--json", "--no-real",
		"--seed", strconv.FormatUint(h.Seed, 10), "--budget", h.Budget.String(), "--out", h.Out,
	}
	result = runCheck(fault.ID, faulty.Command(ctx, arguments...))
	if result.Caught && result.File == "" { // the machine could have done that once
		result = runCheck(fault.ID, faulty.Command(ctx, arguments...))
	}
	result.Race = race
	if !result.Caught {
		return result, nil
	}
	// A fault that crashes the search or hangs it leaves no case. The same search must then hold without it.
	what := "the search, which ends with " + strconv.Quote(result.Cause) + ","
	if result.File != "" {
		what, arguments = result.File, []string{"replay", "--search", "--", result.File}
	}
	if output, err := worker.Output(h.healthyBuild(ctx, race).Command(ctx, arguments...)); err != nil {
		return Result{}, fmt.Errorf("fault %s: %s does not hold without the fault, so it is no catch: %w\n%s",
			fault.ID, what, err, output)
	}
	return result, nil
}

// runCheck goes by the JSON and not the exit status, since a crash exits 2
// and a violation 1, but only a finished check prints a report.
func runCheck(id string, command *exec.Cmd) Result {
	var report check.Report
	output, failure := worker.Output(command)
	if json.Unmarshal(output, &report) == nil {
		return resultOf(id, report)
	}
	cause, _, _ := strings.Cut(fmt.Sprint(failure), "\n")
	return Result{ID: id, Caught: true, Invariant: worker.CrashInvariant, Cause: cause}
}

func resultOf(id string, report check.Report) Result {
	result := Result{ID: id, SearchSeconds: report.Seconds}
	for _, suite := range report.Suites {
		if failure := suite.Failure; failure != nil {
			return Result{
				ID: id, Caught: true, Suite: suite.Name, Invariant: failure.Invariant, Cause: failure.Cause,
				Operations: failure.Operations, Preemptions: failure.Preemptions, File: failure.File,
				Cases: suite.Cases, SearchSeconds: report.Seconds, ShrinkSeconds: failure.ShrinkSeconds,
			}
		}
		result.Cases += suite.Cases
		if strings.Contains(suite.Reason, seamrun.Stuck) {
			result.Caught, result.Suite, result.Invariant, result.Cause = true, suite.Name, "live", suite.Reason
		} else if suite.Verdict == search.Inconclusive {
			result.Reason = suite.Name + ": " + suite.Reason
		}
	}
	return result
}
