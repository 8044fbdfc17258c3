package heap

import (
	"slices"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/subject"
	"github.com/lockstep/lockstep/internal/suite"
	model "github.com/lockstep/lockstep/model/heap"
)

const (
	goalSeveralLive = "several blocks live"
	goalReused      = "released bytes granted again"
)

var alignment = subject.Setting{Name: "alignment", Default: 1, Least: 1, Most: 1 << 20}

// ForSubject returns the suite with another program's allocator in the runtime's place.
func ForSubject(command string) (subject.Suite, error) {
	program, err := subject.Open(command, Suite.Name, alignment)
	if err != nil {
		return subject.Suite{}, err
	}
	goals := []string{goalHeapFull, goalOutOfOrder, goalBadSize, goalSeveralLive, goalReused}
	return subject.NewSuite(program, goals, generateForSubject, runSubject), nil
}

// generateForSubject keeps what every allocator has: requests and releases, on one thread.
func generateForSubject(t *rapid.T, params suite.Params) *Input {
	in := generate(t, params)
	steps := slices.DeleteFunc(in.Steps, func(step Operation) bool { return step.Kind != Allocate && step.Kind != Release })
	for i := range steps {
		steps[i].Tag = 0
	}
	return &Input{Blocks: in.Blocks, Window: in.Window, Steps: steps}
}

// contract judges an allocator with any placement rule: it may put a block
// wherever there is room, and may be full whenever it holds a block.
type contract struct {
	env       *seamrun.Env
	session   *subject.Session
	ledger    *ledger
	alignment int
	largest   int // the largest request that the subject promises an empty heap grants
	next      int
	released  []model.Block
}

func runSubject(in *Input, env *seamrun.Env, session *subject.Session) {
	c := &contract{
		env: env, session: session, ledger: &ledger{env: env, bytes: in.bytes()},
		alignment: session.Declared(alignment),
		largest:   session.Ask(subject.Request("new", in.bytes(), in.Window), "ok LARGEST").Numbers[0],
	}
	if c.largest < 0 || c.largest > in.bytes() {
		env.Failf("bounds", "largest request", "a heap of %d bytes offers requests of up to %d", in.bytes(), c.largest)
	}
	for _, step := range in.Steps {
		switch {
		case step.Kind == Allocate:
			for c.allocate(step.Size) == "full" && step.Wait && len(c.ledger.live) > 0 {
				c.release(0)
			}
		case step.Kind == Release && len(c.ledger.live) > 0:
			c.release(step.Block % len(c.ledger.live))
		}
	}
	for len(c.ledger.live) > 0 {
		c.release(0)
	}
	c.allocate(c.largest) // a leak leaves no room for this
}

func (c *contract) allocate(size int) (answer string) {
	reply := c.session.Ask(subject.Request("allocate", c.next, size), "ok OFFSET", "full", "refused")
	promised := size > 0 && size <= c.largest
	switch {
	case size < 0 || size > c.ledger.bytes:
		if reply.Word != "refused" {
			c.env.Failf("bounds", "bad size accepted", "%d bytes can never fit in %d, but the answer is %q", size, c.ledger.bytes, reply.Word)
		}
		c.env.Reach(goalBadSize)
	case reply.Word == "ok":
		c.grant(model.Block{ID: c.next, Offset: reply.Numbers[0], Size: size})
	case reply.Word == "refused" && promised:
		c.env.Failf("model", "false exhaustion", "%d bytes are refused for good, though an empty heap takes up to %d", size, c.largest)
	case len(c.ledger.live) == 0 && promised:
		c.env.Failf("live", "empty heap is full", "%d bytes must wait, though every block is released and an empty heap takes up to %d", size, c.largest)
	case reply.Word == "full":
		c.env.Reach(goalHeapFull)
	}
	return reply.Word
}

func (c *contract) grant(block model.Block) {
	c.ledger.grant(block, block.ID, c.alignment)
	c.next++
	if len(c.ledger.live) > 1 {
		c.env.Reach(goalSeveralLive)
	}
	if slices.ContainsFunc(c.released, block.Overlaps) {
		c.env.Reach(goalReused)
	}
}

func (c *contract) release(index int) {
	block := c.ledger.live[index].Block
	c.session.Ask(subject.Request("release", block.ID, block.Offset), "ok")
	c.ledger.release(block.ID)
	c.released = append(c.released, block)
	if index > 0 {
		c.env.Reach(goalOutOfOrder)
	}
}
