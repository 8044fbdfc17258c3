package graph

import (
	"fmt"

	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/model/tasks"
	"github.com/lockstep/lockstep/properties/internal/tile"
	"github.com/lockstep/lockstep/runtime/graph"
)

// runNode loads a node from the storage, checks what it is given, and does the model's work on that.
func (l *launch) runNode(node int, call *graph.Call) {
	if l.env.Tracing() {
		l.env.Notef("runs node %d of %v", node, l.tenant)
	}
	l.env.Observe(func() { l.progress.start(node) })
	step, want := l.body.model.Steps()[node], &l.step.Calls[node]

	// Streams load a node without the storage, and must see the same.
	l.request.Load(node, l.arena.bytes(l.tenant.offset, l.step.OutputBytes), call)
	l.judgeCall(step, call)
	l.execution.Load(node, call)
	l.judgeCall(step, call)

	if step.Shape != tasks.Dummy {
		if want.DigestOf(call.Args, call.Scalars) != want.Digest {
			l.env.Failf("model", "wrong input", "node %d of %v read other bytes than it does when the body runs directly", node, l.tenant)
		}
		step.Write(call.Args, want.Digest)
	}
	if step.Blocks > 1 {
		l.countBlocks(node, step.Blocks)
	}
	l.env.Observe(func() { l.progress.finished[node] = true })
}

// callFacts is what a call says besides its arguments and scalars.
type callFacts struct{ Node, Blocks, Parts, Arguments int }

func (l *launch) judgeCall(step *tasks.Step, call *graph.Call) {
	want := &l.step.Calls[step.ID]
	suite.Equal(l.env, "a node's call",
		callFacts{step.ID, step.Blocks, step.Shape.Parts(), len(want.Arguments)},
		callFacts{call.Node, call.Blocks, call.Parts, len(call.Args)})
	suite.EqualSlices(l.env, "a node's scalars", want.Scalars, call.Scalars)
	suite.EqualSlices(l.env, "a node's layouts", tile.Layouts(&step.Task), call.Layouts)
	for index, argument := range want.Arguments {
		memory, name := l.arena.bytes(l.tenant.offset+argument.Buffer.Offset, argument.Buffer.Size), "an output"
		if argument.Buffer.Creator == nil {
			memory, name = l.bytesOf(argument.Buffer), "the caller's buffer"
		}
		got := call.Args[index]
		if len(got) != argument.Length || len(got) > 0 && distance(memory, got) != argument.Offset {
			l.env.Failf("model", "wrong view", "argument %d of node %d of %v should be bytes %d to %d of %s, but is %s",
				index, step.ID, l.tenant, argument.Offset, argument.Offset+argument.Length, name, describe(got, memory))
		}
	}
}

// describe says where part lies in memory. It gives no address, since those differ from run to run.
func describe(part, memory []byte) string {
	if start := distance(memory, part); len(part) > 0 && start >= 0 && start < len(memory) {
		return fmt.Sprintf("bytes %d to %d", start, start+len(part))
	}
	return fmt.Sprintf("%d bytes elsewhere", len(part))
}

// countBlocks uses the node's counter as schedulers do. It must start from zero,
// whatever the heap held and whatever an earlier execution left.
func (l *launch) countBlocks(node, blocks int) {
	counter := l.execution.Blocks(node)
	for next := 0; next < blocks; next += 2 {
		if first, end := counter.Claim(2, blocks); first != next || end != min(next+2, blocks) {
			l.env.Failf("once", "wrong claim", "node %d of %v has run %d of its %d blocks, and is given %d to %d", node, l.tenant, next, blocks, first, end)
		}
	}
	for settled := 1; settled <= blocks; settled++ {
		if last := counter.Settle(blocks); last != (settled == blocks) {
			l.env.Failf("once", "wrong settlement", "after %d of the %d blocks of node %d of %v, its counter says last=%t", settled, blocks, node, l.tenant, last)
		}
	}
}
