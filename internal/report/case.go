package report

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/picture"
	"github.com/lockstep/lockstep/internal/search/casefile"
	"github.com/lockstep/lockstep/internal/search/explain"
)

// maxInputBytes is the longest input that a page quotes.
const maxInputBytes = 1 << 20

// OfCase draws a case that has just been replayed and traced. The page shows what happens
// now, which need not be what the case was saved for.
func OfCase(saved *casefile.Case, replayed driver.Outcome, options explain.Options) (*Run, error) {
	shown := cmp.Or(replayed.Failed, saved)
	run := &Run{Verdict: replayed.Verdict, Remark: replayed.Reason, Excerpt: explain.Excerpts(options)}
	if replayed.Failed != nil {
		run.Violation = shown.Violation
		run.Violation.Message = strings.TrimSpace(run.Violation.Message + "\n" + replayed.Output)
		if replayed.Trace == nil {
			run.Remark = "No steps can be shown: the failure has no schedule, or does not recur when traced."
		} else if saved.Violation.Invariant != "" && !saved.Violation.SameBug(run.Violation) {
			run.Remark = "The case was saved for another violation, " + saved.Violation.String()
		}
	}
	if replayed.Trace != nil {
		explain.QuoteSources(replayed.Trace, options)
		run.Trace = *replayed.Trace
		if calls := run.Trace.History; len(calls) > 0 { // the page draws them
			run.Violation.Message = strings.Replace(run.Violation.Message, "\n"+calls.Table(), "", 1)
		}
	}
	if drawable, ok := shown.Input.(interface{ Drawing() picture.Drawing }); ok {
		run.Drawing = drawable.Drawing()
	}
	input, err := json.MarshalIndent(shown.Input, "", "  ")
	run.Suite, run.Summary, run.Input = shown.Suite, explain.Summary(shown), string(input)
	if len(input) > maxInputBytes {
		run.Input = "The input is too long to quote here; the case file has it."
	}
	return run, err
}
