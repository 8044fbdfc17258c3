package heap

import (
	"fmt"
	"iter"
	"slices"
	"strings"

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

var (
	alignment = subject.Setting{Name: "alignment", Default: 1, Least: 1, Most: 1 << 20}
	minWindow = subject.Setting{Name: "min_window", Default: 1, Least: 1, Most: maxWindow}
)

// ForSubject returns the suite with another program's allocator in the runtime's place.
func ForSubject(command string) (subject.Suite, error) {
	program, err := subject.Open(command, Suite.Name, alignment, minWindow)
	if err != nil {
		return subject.Suite{}, err
	}
	leastWindow := program.Declared(minWindow)
	if leastWindow&(leastWindow-1) != 0 {
		return subject.Suite{}, fmt.Errorf("the subject declares min_window=%d, but a window is a power of two",
			leastWindow)
	}
	goals := []string{goalHeapFull, goalOutOfOrder, goalBadSize, goalSeveralLive, goalReused}
	draw := func(t *rapid.T, params suite.Params) *Input { return generateForSubject(t, params, leastWindow) }
	opened := subject.NewSuite(program, goals, draw, runSubject)
	windows := slices.Compact([]int{leastWindow, min(2*leastWindow, maxWindow)})
	opened.Small = func() iter.Seq[seamrun.Input] { return smallInputs(subjectAlphabet, windows, false) }
	opened.SmallScope = fmt.Sprintf("every list of 3 operations from an alphabet of %d that starts with a request, "+
		"on heaps of 64 and 128 bytes, with the windows %v", len(subjectAlphabet), windows)
	return opened, nil
}

var subjectAlphabet = []Operation{
	{Kind: Allocate, Size: 1},
	{Kind: Allocate, Size: 64},
	{Kind: Allocate, Size: 65, Wait: true},
	{Kind: Release},
	{Kind: Release, Block: 1},
}

// generateForSubject keeps what every allocator has: requests and releases, on one thread.
func generateForSubject(t *rapid.T, params suite.Params, leastWindow int) *Input {
	in := generate(t, params, leastWindow)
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
	window    int
	largest   int // the largest request that the subject promises an empty heap grants
	next      int
	released  []model.Block
}

func runSubject(in *Input, env *seamrun.Env, session *subject.Session) {
	// A saved case may be older than the declaration, and the shrinker tries every window.
	if least := session.Declared(minWindow); in.Window < least {
		env.GiveUp(fmt.Sprintf("its window is %d, and the subject declares min_window=%d", in.Window, least))
	}
	c := &contract{
		env: env, session: session, ledger: &ledger{env: env, bytes: in.bytes()},
		alignment: session.Declared(alignment), window: in.Window,
	}
	advice := subject.Advice{OnHang: c.windowAdvice(), OnRefusal: c.windowAdvice()}
	c.largest = session.AskWithAdvice(advice, subject.Request("new", in.bytes(), in.Window), "ok LARGEST").Numbers[0]
	if c.largest < 0 || c.largest > in.bytes() {
		c.failUnwilling("bounds", "largest request",
			"a heap of %d bytes offers requests of up to %d", in.bytes(), c.largest)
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

// windowAdvice is for a failure of a heap that has granted nothing, which may be how it refuses its window.
func (c *contract) windowAdvice() string {
	if c.next > 0 {
		return ""
	}
	return minWindow.Advice(fmt.Sprintf("the heap needs a window above %d", c.window))
}

// failUnwilling ends the run because the heap does not grant what it must.
func (c *contract) failUnwilling(invariant, cause, format string, arguments ...any) {
	c.env.Failf(invariant, cause, "%s", strings.TrimSpace(fmt.Sprintf(format, arguments...)+"\n"+c.windowAdvice()))
}

func (c *contract) allocate(size int) (answer string) {
	reply := c.session.AskWithAdvice(subject.Advice{OnHang: c.windowAdvice()},
		subject.Request("allocate", c.next, size), "ok OFFSET", "full", "refused")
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
		c.failUnwilling("model", "false exhaustion",
			"%d bytes are refused for good, though an empty heap takes up to %d", size, c.largest)
	case len(c.ledger.live) == 0 && promised:
		c.failUnwilling("live", "empty heap is full",
			"%d bytes must wait, though every block is released and an empty heap takes up to %d", size, c.largest)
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
