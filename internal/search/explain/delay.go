package explain

import (
	"fmt"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/search"
)

// MostHeldUp is how many of the threads that one delay holds up a trace should name.
const MostHeldUp = 3

// howLate gives "10 µs" or "1.5 ms".
func howLate(delay time.Duration) string {
	microseconds := (delay + time.Microsecond - 1) / time.Microsecond
	if microseconds < 1000 {
		return fmt.Sprintf("%d µs", microseconds)
	}
	return fmt.Sprintf("%g ms", float64(microseconds)/1000)
}

// HeldUp is a trace's entry for a thread that could have run while time passed.
func HeldUp(delay time.Duration, frames []search.Frame) search.TraceStep {
	return search.TraceStep{
		Kind: opcode.Delay.String(), Text: "is held up for " + howLate(delay), Frames: frames, Late: delay,
	}
}

// lateness is the line that says which threads a failure needs to be late, or is empty.
func lateness(trace *search.Trace) string {
	var order []search.ThreadID
	late := map[search.ThreadID]time.Duration{}
	for _, step := range trace.Steps {
		if step.Late > 0 && late[step.Thread] == 0 {
			order = append(order, step.Thread)
		}
		late[step.Thread] += step.Late
	}
	var needs []string
	order = order[:min(len(order), MostHeldUp)]
	for i, thread := range order {
		need := Printable(trace.Threads[thread].Name)
		if i == len(order)-1 || late[order[i+1]] != late[thread] {
			need += " to be " + howLate(late[thread]) + " late"
		}
		needs = append(needs, need)
	}
	if len(needs) == 0 {
		return ""
	}
	return "  needs " + strings.Join(needs, " and ") + "\n"
}
