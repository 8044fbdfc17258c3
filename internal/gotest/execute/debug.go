package execute

import (
	"context"
	"fmt"
	"io"

	"github.com/lockstep/lockstep/internal/gotest/testjob"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
)

// Debug runs a case's schedule once, for a process under a debugger, and returns the exit status.
func (t *Target) Debug(path string, out io.Writer) int {
	saved, err := casefile.Load(path, func(string) (search.Input, error) { return t.NewInput(), nil })
	if err != nil {
		fmt.Fprintln(out, "lockstep:", err)
		return 2
	}
	t.Echo = out
	replay := &search.Replay{Schedule: saved.Schedule}
	switch result := t.trace(context.Background(), saved.Input.(*testjob.Input), replay, 0); {
	case result.Verdict == search.Violated:
		fmt.Fprintln(out, "VIOLATED", result.Violation)
		return 1
	case result.Verdict == search.Held && replay.Divergence() == "":
		fmt.Fprintln(out, "HELD")
		return 0
	default:
		fmt.Fprintln(out, "INCONCLUSIVE:", result.Reason+replay.Divergence())
		return 3
	}
}
