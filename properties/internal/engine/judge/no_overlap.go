package judge

import (
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/model/heap"
	"github.com/lockstep/lockstep/runtime/engine"
)

// noOverlap checks that live blocks are aligned, in bounds, disjoint and intact,
// and that execution storage lies right after the packed outputs.
type noOverlap struct {
	*facts
	lines  []*unit // the latest owner of each 64 bytes
	oldest int     // the first task not released: it and all later ones are live
	users  []int   // by task: the unfinished tasks, submitted or not, that use its outputs
}

func newNoOverlap(f *facts) *noOverlap {
	n := &noOverlap{facts: f, lines: make([]*unit, len(f.Heap.Bytes)/heap.Alignment), users: make([]int, len(f.Steps))}
	for _, step := range f.Steps {
		for _, id := range step.Uses {
			n.users[id]++
		}
	}
	return n
}

func (n *noOverlap) check(event *Event) *search.Violation {
	switch event.Kind {
	case engine.Placed:
		if violation := n.checkLayout(event); violation != nil {
			return violation
		}
		return n.claim(event.unit, event.Offset)
	case engine.Released:
		return n.checkIntact(event.unit, event.Contents)
	case engine.Finished:
		if event.unit.outer == nil {
			for _, id := range event.unit.Uses {
				n.users[id]--
			}
		}
	default:
	}
	return nil
}

func (n *noOverlap) checkLayout(event *Event) *search.Violation {
	task, base := event.unit, event.Offset
	if base < 0 || base%heap.Alignment != 0 || base+task.Size > len(n.Heap.Bytes) {
		return violated("no-overlap", "misplaced block", "%s gets bytes %d to %d of a heap of %d",
			n.name(task), base, base+task.Size, len(n.Heap.Bytes))
	}
	block := n.Heap.Bytes[base : base+task.Size]
	if !sameBytes(event.Outputs, block[:task.OutputBytes]) {
		return violated("no-overlap", "misplaced outputs", "the outputs of %s are %s, not %s",
			n.name(task), n.locate(event.Outputs), n.locate(block[:task.OutputBytes]))
	}
	if !sameBytes(event.Storage, block[task.OutputBytes:]) {
		return violated("no-overlap", "misplaced storage", "the storage of %s is %s, not %s; its outputs are %s",
			n.name(task), n.locate(event.Storage), n.locate(block[task.OutputBytes:]), n.locate(event.Outputs))
	}
	return nil
}

func (n *noOverlap) claim(task *unit, base int) *search.Violation {
	for n.oldest < task.ID && n.tasks[n.oldest].released {
		n.oldest++
	}
	lines := n.lines[base/heap.Alignment : (base+task.Size)/heap.Alignment]
	for i, owner := range lines {
		if owner != nil && owner.ID >= n.oldest {
			shared := 1
			for i+shared < len(lines) && lines[i+shared] == owner {
				shared++
			}
			return n.overlap(task, owner, base+i*heap.Alignment, shared*heap.Alignment)
		}
		lines[i] = task
	}
	return nil
}

func (n *noOverlap) overlap(task, owner *unit, start, length int) *search.Violation {
	if owner.released {
		return violated("no-overlap", "reclaimed out of order", "%s gets bytes %d to %d from %s, although the earlier %s is not released",
			n.name(task), start, start+length, n.name(owner), n.name(&n.tasks[n.oldest]))
	}
	return violated("no-overlap", "blocks overlap", "%s gets bytes %d to %d, which %s still owns",
		n.name(task), start, start+length, n.name(owner))
}

// checkIntact compares outputs, after their last use, with the model's.
func (n *noOverlap) checkIntact(task *unit, contents []byte) *search.Violation {
	if !task.finished || n.users[task.ID] > 0 || len(contents) != task.OutputBytes {
		return nil // the run was cut short, or else generation reports an early release
	}
	for _, output := range task.Outputs {
		for at, defined := range output.Defined {
			if got := contents[output.Offset+at]; defined && got != output.Bytes[at] {
				return violated("no-overlap", "output not intact", "byte %d of the heap, in an output of %s, ends as %#02x, not %#02x",
					task.Offset+output.Offset+at, n.name(task), got, output.Bytes[at])
			}
		}
	}
	return nil
}
