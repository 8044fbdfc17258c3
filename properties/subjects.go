package properties

import (
	"fmt"

	"github.com/lockstep/lockstep/internal/subject"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/properties/internal/handoff"
	"github.com/lockstep/lockstep/properties/internal/heap"
	"github.com/lockstep/lockstep/properties/internal/tracker"
)

// ForSubject returns the named suite with a shell command in the runtime's place,
// after running that once to greet it. Like Suites, it serves lockstep's own command.
func ForSubject(name, command string, params suite.Params) (subject.Suite, error) {
	switch name {
	case heap.Suite.Name:
		return heap.ForSubject(command)
	case tracker.Suite.Name:
		return tracker.ForSubject(command, params)
	case handoff.Suite.Name:
		return handoff.ForSubject(command)
	}
	return subject.Suite{}, fmt.Errorf("a subject can be checked by heap, tracker or handoff, not by %q", name)
}
