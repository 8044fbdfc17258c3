package exhaustive

import (
	"fmt"
	"strings"

	"github.com/lockstep/lockstep/internal/search/explain"
)

// Describe puts Outcome.Covered in words: "3,328 classes of schedules".
func Describe(covered, preemptions int) string {
	if preemptions < 0 {
		return strings.Replace(explain.Count(covered, "class"), "classs", "classes", 1) + " of schedules"
	}
	return explain.Count(covered, "schedule") + " with at most " + explain.Count(preemptions, "preemption")
}

// Assumptions lists what a search takes on trust, each to follow the word "assumes".
func Assumptions(preemptions int, spun bool) []string {
	assumptions := []string{"no data races, and that timers fire only when no thread can run"}
	if preemptions < 0 {
		assumptions = append(assumptions, "that no verdict turns on the order of independent steps")
	}
	switch {
	case spun && preemptions < 0:
		assumptions = append(assumptions, fmt.Sprintf("that a loop that yields %d times over "+
			"unchanged values only waits", EndlessTurns))
	case spun:
		assumptions = append(assumptions, "that threads that yield take turns; going out of "+
			"turn counts as a preemption")
	}
	return assumptions
}
