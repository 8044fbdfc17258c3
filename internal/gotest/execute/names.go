package execute

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/search"
)

// spawn is the kind of a trace's entry for a go statement. Until the run ends, its text is the new thread's number.
const spawn = "spawn"

// naming has what each thread of a trace is called, before those that are alike are numbered.
type naming struct {
	names map[search.ThreadID]string
	// isFinal is false while a step in the user's code could give a better name.
	isFinal map[search.ThreadID]bool
}

// rename gives the last thread another name.
func (t *tracer) rename(r *run, name string) {
	if t != nil {
		t.names[r.state.Last.Thread], t.isFinal[r.state.Last.Thread] = name, true
	}
}

// nameByStack names a thread after the outermost of the user's functions, without its package.
func (n *naming) nameByStack(id search.ThreadID, stack Stack) {
	if stack.User && !n.isFinal[id] {
		n.isFinal[id] = true
		_, function, _ := strings.Cut(stack.Frames[len(stack.Frames)-1].Function, ".")
		n.names[id] = strings.NewReplacer("(*", "", ")", "", "[...]", "").Replace(function)
	}
}

// number gives the threads their names in the run's state, and tells apart those that are alike.
func (n *naming) number(r *run) {
	alike, numbered := map[string]int{}, map[string]int{}
	for _, name := range n.names {
		alike[name]++
	}
	for id := 1; id < len(r.state.Threads); id++ {
		name := n.names[search.ThreadID(id)]
		numbered[name]++
		if alike[name] > 1 && name != "" {
			name = fmt.Sprintf("%s#%d", name, numbered[name])
		}
		r.state.Threads[id].Name = name
	}
}

func (t *tracer) nameSpawned(r *run) {
	for i := range t.trace.Steps {
		if step := &t.trace.Steps[i]; step.Kind == spawn {
			child, _ := strconv.Atoi(step.Text) // absorb wrote it
			step.Text, step.Child = "starts "+r.state.Label(search.ThreadID(child)), search.ThreadID(child)
		}
	}
}
