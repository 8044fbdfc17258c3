package handoff

import (
	"fmt"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/subject"
	"github.com/lockstep/lockstep/model/ring"
)

// contract judges a subject's ring beside the model, one request at a time.
//
// A request that waits can never be woken, since the next is sent only after its reply. So such
// a request is left out, unless it is part of a case's last operation: then it ends the case.
type contract struct {
	env     *seamrun.Env
	session *subject.Session
	model   ring.Ring
	pushed  int // the number of the latest item that went in
	// mayWait is set during the last operation, and waiting once the subject has been left waiting.
	mayWait, waiting bool
}

func newContract(env *seamrun.Env, session *subject.Session, capacity int) *contract {
	holds := session.Ask(subject.Request("new", capacity), "ok HOLDS").Numbers[0]
	if holds < 1 {
		env.Failf("bounds", "capacity", "a ring made for %d items says that it holds %d", capacity, holds)
	}
	return &contract{env: env, session: session, model: ring.Ring{Capacity: holds}}
}

func (c *contract) run(sequence []Operation) {
	for index, operation := range sequence {
		c.mayWait = index == len(sequence)-1
		c.apply(operation)
	}
	c.mayWait = false
	if !c.waiting {
		// Asking for one more than is left finds items that should not be there.
		c.apply(Operation{Kind: TryPopBatch, Items: len(c.model.Items) + 1})
	}
}

// apply sends a batch item by item, until the ring is full or empty.
func (c *contract) apply(operation Operation) {
	if operation.Kind == Close {
		c.session.Ask("close", "ok")
		c.model.Close()
		return
	}
	move := c.pop
	if operation.Kind.Pushes() {
		move = c.push
	}
	for range operation.Size() {
		if move() != ring.OK {
			return
		}
	}
}

func (c *contract) push() ring.Status {
	held := len(c.model.Items)
	request, forms := subject.Request("push", c.pushed+1), []string{"ok", "full", "closed"}
	_, want := c.model.Push(c.pushed + 1)
	if want == ring.Full {
		c.env.Reach(goalFull)
		c.askBlocked(request, forms, want, pushWaits, goalProducerWaits)
		return want
	}
	c.expect(request, c.session.Ask(request, forms...), want, held)
	if want == ring.OK {
		c.pushed++
	}
	return want
}

func (c *contract) pop() ring.Status {
	held := len(c.model.Items)
	request, forms := "pop", []string{"ok ITEM", "empty", "closed"}
	oldest, want := c.model.Pop(1)
	if want == ring.Empty {
		c.askBlocked(request, forms, want, popWaits, goalConsumerWaits)
		return want
	}
	reply := c.session.Ask(request, forms...)
	c.expect(request, reply, want, held)
	if want != ring.OK {
		return want
	}
	if reply.Numbers[0] != oldest[0] {
		c.env.Failf("fifo", "wrong item", "pop gave %d, but the oldest item is %d", reply.Numbers[0], oldest[0])
	}
	if c.model.Closed {
		c.env.Reach(goalDrainAfterClose)
	}
	return want
}

// askBlocked makes a request that cannot succeed, because the ring is full or empty.
// One that waits may still answer so, having given up.
func (c *contract) askBlocked(request string, forms []string, want ring.Status, waits subject.Setting, goal string) {
	held := len(c.model.Items)
	switch {
	case c.session.Declared(waits) == 0:
		advice := subject.Advice{OnHang: waits.Advice(fmt.Sprintf("it is meant to wait while the ring is %s", want))}
		c.expect(request, c.session.AskWithAdvice(advice, request, forms...), want, held)
	case c.mayWait:
		reply, replied := c.session.AskWaiting(request, forms...)
		if replied {
			c.expect(request, reply, want, held)
		}
		c.waiting = !replied
		c.env.Reach(goal)
	}
}

// expect judges the first word of a reply. held is how many items the ring had before the request.
func (c *contract) expect(request string, reply subject.Reply, want ring.Status, held int) {
	if reply.Word == string(want) {
		return
	}
	state := "open"
	if c.model.Closed {
		state = "closed"
	}
	c.env.Failf("model", "outcome", "the answer to %q is %q, but the model says %q: the ring is %s, and holds %d of %d",
		request, reply, want, state, held, c.model.Capacity)
}
