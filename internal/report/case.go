package report

import (
	"encoding/json"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/casefile"
	"github.com/lockstep/lockstep/internal/explorer/explain"
)

// maxInputBytes is the longest input that a page quotes.
const maxInputBytes = 1 << 20

// OfCase traces a case that has just been replayed. The page shows what happens
// now, which need not be what the case was saved for.
func OfCase(runner *explorer.Runner, saved *casefile.Case, replayed check.Replayed, options explain.Options) (*Run, error) {
	shown := saved
	run := &Run{Verdict: replayed.Verdict, Remark: replayed.Detail}
	var trace *explorer.Trace
	switch {
	case replayed.Failed != nil:
		shown, run.Violation = replayed.Failed, replayed.Failed.Violation
		if trace = explain.Trace(runner, shown); trace == nil {
			run.Remark = "No steps can be shown: the failure has no schedule, or does not recur when traced."
		} else if saved.Violation.Invariant != "" && !saved.Violation.SameBug(run.Violation) {
			run.Remark = "The case was saved for another violation, " + saved.Violation.String()
		}
	case saved.Mode == casefile.Exact:
		trace = runner.TraceInput(saved.Input, &explorer.Replay{Schedule: saved.Schedule}).Trace
	}
	if trace != nil {
		explain.QuoteSources(trace, options)
		run.Trace = *trace
	}
	if drawable, ok := shown.Input.(interface{ Drawing() explorer.Drawing }); ok {
		run.Drawing = drawable.Drawing()
	}
	input, err := json.MarshalIndent(shown.Input, "", "  ")
	run.Suite, run.Summary, run.Input = shown.Suite, explain.Summary(shown), string(input)
	if len(input) > maxInputBytes {
		run.Input = "The input is too long to quote here; the case file has it."
	}
	return run, err
}
