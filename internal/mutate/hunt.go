package mutate

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/worker"
)

// A Hunt searches for faults with the ordinary `check`: all suites, an empty
// corpus, and no word of what to expect.
type Hunt struct {
	Checkout Checkout
	// Healthy is the checkout built as it is.
	Healthy *Binary
	Seed    uint64
	Budget  time.Duration
	Out     string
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
	// Reason is set if the search of a surviving fault was inconclusive.
	Reason string `json:"reason,omitempty"`
}

// Run searches for one fault. It is an error if the fault does not apply or
// compile, or if what fails with it does not hold without it.
func (h *Hunt) Run(ctx context.Context, fault Fault) (Result, error) {
	faulty, err := h.Checkout.Build(ctx, fault)
	if err != nil {
		return Result{}, err
	}
	defer faulty.Remove()
	// Real goroutines are left out: a catch has to replay.
	var report check.Report
	if err := decodeOutput(ctx, faulty, &report, "check", "--json", "--no-real",
		"--seed", strconv.FormatUint(h.Seed, 10), "--budget", h.Budget.String(), "--out", h.Out); err != nil {
		return Result{}, fmt.Errorf("fault %s: %w", fault.ID, err)
	}
	result := resultOf(fault.ID, report)
	if !result.Caught {
		return result, nil
	}
	if output, err := worker.Output(h.Healthy.Command(ctx, "replay", "--search", "--", result.File)); err != nil {
		return Result{}, fmt.Errorf("fault %s: %s does not hold without the fault, so it is no catch: %w\n%s",
			fault.ID, result.File, err, output)
	}
	return result, nil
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
		if suite.Verdict == search.Inconclusive {
			result.Reason = suite.Name + ": " + suite.Reason
		}
	}
	return result
}

// decodeOutput goes by the JSON and not the exit status, since a crash exits 2
// and a violation 1, but only a finished check prints a report.
func decodeOutput(ctx context.Context, binary *Binary, report *check.Report, arguments ...string) error {
	output, err := worker.Output(binary.Command(ctx, arguments...))
	if json.Unmarshal(output, report) != nil {
		return fmt.Errorf("the check ended without a report: %.2000s", fmt.Sprint(err))
	}
	return nil
}
