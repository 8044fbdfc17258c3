package audit

import (
	"fmt"

	"github.com/lockstep/lockstep/internal/formats/capture"
	"github.com/lockstep/lockstep/internal/formats/textfile"
)

// A label names a task in a message. It is spelled only if the message is kept.
type label struct {
	capture *capture.Capture
	id      uint64
}

func (a *auditor) task(id uint64) label { return label{a.capture, id} }

// listed labels one of deps.Tasks.
func (a *auditor) listed(index int32) label { return a.task(a.deps.Tasks[index].ID) }

func (l label) String() string {
	identity := l.capture.Identify(l.id)
	name := l.capture.Name(identity.Task, capture.AIC, capture.AIV)
	if name != "" {
		name = " " + textfile.Quote(name)
	}
	if identity.Outer == capture.NoTask {
		return fmt.Sprintf("task %d%s", l.id, name)
	}
	return fmt.Sprintf("node %d%s of task %d", identity.Node, name, l.capture.Deps.Tasks[identity.Outer].ID)
}
