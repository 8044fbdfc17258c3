package judge

import (
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/model/heap"
	"github.com/lockstep/lockstep/runtime/engine"
)

// generation checks that slots and storage are touched only by their current
// owner, and that they change hands only when nothing can use them any more.
type generation struct {
	*facts
	claims []claims // by task
	// By line of the heap: its bytes when the launch that owns it finished, unless it has been granted since.
	frozen []frozenLine
}

// claims is what keeps a task from being released.
type claims struct {
	users       int // placed and unfinished
	scopeClosed bool
}

type frozenLine struct {
	launch   *unit
	contents []byte
}

func newGeneration(f *facts) *generation {
	return &generation{facts: f, claims: make([]claims, len(f.tasks)), frozen: make([]frozenLine, len(f.Heap.Bytes)/heap.Alignment)}
}

func (g *generation) check(event *Event) *search.Violation {
	switch u := event.unit; event.Kind {
	case engine.Placed:
		return g.checkPlacement(u, event.Offset)
	case engine.Submitted:
		for _, id := range u.Uses {
			g.claims[id].users++
		}
	case ScopeClosing:
		for _, step := range event.Held {
			g.claims[step.ID].scopeClosed = true
		}
	case engine.Finished:
		if u.outer == nil {
			g.finish(u, event.Contents)
		}
	case engine.Released:
		return g.checkRelease(u)
	case Ended:
		return g.checkFrozen()
	default:
	}
	return nil
}

func (g *generation) checkPlacement(task *unit, base int) *search.Violation {
	if task.placed {
		return violated("generation", "placed twice", "%s is given a slot twice", g.name(task))
	}
	if before := task.ID - g.Window; before >= 0 && !g.tasks[before].released {
		return violated("generation", "slot in use", "%s takes the slot of %s, which is not released", g.name(task), g.name(&g.tasks[before]))
	}
	clear(g.frozen[base/heap.Alignment : (base+task.Size)/heap.Alignment])
	return nil
}

func (g *generation) finish(task *unit, storage []byte) {
	for _, id := range task.Uses {
		g.claims[id].users--
	}
	first := (task.Offset + task.OutputBytes) / heap.Alignment
	for line := range len(storage) / heap.Alignment {
		g.frozen[first+line] = frozenLine{task, storage[line*heap.Alignment:][:heap.Alignment]}
	}
}

func (g *generation) checkRelease(task *unit) *search.Violation {
	switch claims := g.claims[task.ID]; {
	case task.released:
		return violated("generation", "released twice", "%s is released twice", g.name(task))
	case !task.finished:
		return violated("generation", "released early", "%s is released before it has finished", g.name(task))
	case task.Held && !claims.scopeClosed:
		return violated("generation", "released early", "%s is released while its scope is open", g.name(task))
	case claims.users > 0:
		return violated("generation", "released early", "%s is released while %d users of its outputs are unfinished", g.name(task), claims.users)
	}
	return nil
}

// checkFrozen needs no lucky schedule: a late write shows even if it harmed no one this time.
func (g *generation) checkFrozen() *search.Violation {
	for line, frozen := range g.frozen {
		for i, want := range frozen.contents {
			if at := line*heap.Alignment + i; g.Heap.Bytes[at] != want {
				return violated("generation", "storage written late", "byte %d of the heap, in the storage of %s, changed from %#02x to %#02x after it finished",
					at, g.name(frozen.launch), want, g.Heap.Bytes[at])
			}
		}
	}
	return nil
}
