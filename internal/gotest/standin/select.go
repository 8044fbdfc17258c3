package standin

import (
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/opcode"
)

// A Case is one send or receive of a Select.
type Case struct {
	address unsafe.Pointer // nil for a nil channel
	send    bool
	value   any // to send, or received
	closed  bool

	selection *selection
	channel   *channel
}

// A selection is one select statement in progress. A plain send or receive is
// a selection of one case.
type selection struct {
	thread     hook.Thread
	cases      []*Case
	hasDefault bool

	// The explorer's goroutine writes these.
	foreign bool // a channel is not under control
	ready   int  // cases that could proceed at the last attempt
	queued  bool
	chosen  *Case
	after   unsafe.Pointer // what the thread acquires
}

// Select is the select statement. It returns the index of the case that
// proceeded, or -1 for the default.
//
// Arriving is a step of its own, apart from waking, because another thread's
// select with a default can tell whether this one is waiting yet.
func Select(hasDefault bool, cases ...*Case) int {
	s := &selection{thread: Self(), cases: cases, hasDefault: hasDefault}
	hook.Release(unsafe.Pointer(s))
	wait := s.arrival()
	s.thread.Await(wait)
	if Peek(&s.foreign) {
		Escape(foreignChannel)
	}
	waited := false
	for Peek(&s.chosen) == nil {
		if ready := Peek(&s.ready); ready > 1 {
			choice := s.thread.Choose(ready)
			s.thread.Do(func() { s.proceed((choice + s.shift()) % ready) })
			break
		}
		if hasDefault {
			return -1
		}
		waited = true
		b := currentBubble()
		b.await(s.sleep(wait), b != nil && s.reachesOutOf(b))
	}
	return s.finish(waited)
}

func (s *selection) arrival() hook.Wait {
	wait := hook.Wait{Kind: opcode.Select, Timeout: opcode.Forever, Try: s.attempt}
	if current.tracing {
		wait.Describe = s.describe
	}
	// A step has one object, so a select goes by its first channel.
	for _, c := range slices.Backward(s.cases) {
		if c.address != nil {
			wait.Address = c.address
		}
	}
	if len(s.cases) == 1 {
		if wait.Kind = opcode.Receive; s.cases[0].send {
			wait.Kind = opcode.Send
		}
	}
	return wait
}

func (s *selection) sleep(wait hook.Wait) hook.Wait {
	wait.Ready, wait.Deadline = s.woken, s.deadline
	if len(s.cases) > 1 {
		wait.Address = nil
	}
	if current.tracing {
		wait.Name = Observe(s.names)
	}
	return wait
}

func (s *selection) reachesOutOf(b *bubble) bool {
	return Observe(func() bool {
		return slices.ContainsFunc(s.cases, func(c *Case) bool { return c.channel != nil && c.channel.bubble != b })
	})
}

func (s *selection) finish(waited bool) int {
	chosen := Peek(&s.chosen)
	if after := Peek(&s.after); after != nil {
		hook.Acquire(after)
	}
	closed := Peek(&chosen.closed)
	if closed && chosen.send {
		panic(channelError("send on closed channel"))
	}
	if !closed && !waited {
		hook.After(s.thread)
	}
	return slices.Index(s.cases, chosen)
}

// attempt proceeds if exactly one case can, and joins the queues if none can.
func (s *selection) attempt() (changed bool) {
	if s.chosen != nil {
		return false
	}
	s.leaveQueues()
	s.ready = 0
	for _, c := range s.cases {
		if c.selection = s; c.address == nil {
			continue
		}
		if c.channel = current.channels[c.address]; c.channel == nil {
			s.foreign = true
			return false
		}
		if c.channel.tick(s.thread.Now()); c.canProceed() {
			s.ready++
		}
	}
	switch {
	case s.ready == 1:
		s.proceed(0)
		return !s.chosen.closed
	case s.ready == 0 && !s.hasDefault:
		s.joinQueues()
	}
	return s.ready > 0
}

// longestStreak is how often one repeated choice picks the same case.
const longestStreak = 64

// shift moves the choices among ready cases on now and then, so that a schedule
// which repeats one number starves no case. Go's select does not either.
func (s *selection) shift() int {
	first := s.cases[slices.IndexFunc(s.cases, (*Case).canProceed)].channel
	first.choices++
	return first.choices / longestStreak
}

// proceed carries out the nth of the cases that can proceed.
func (s *selection) proceed(n int) {
	for _, c := range s.cases {
		if !c.canProceed() {
			continue
		}
		if n--; n >= 0 {
			continue
		}
		if c.send {
			c.channel.send(c)
		} else {
			c.channel.receive(c)
		}
		return
	}
}

func (s *selection) joinQueues() {
	s.queued = true
	for _, c := range s.cases {
		if c.channel != nil {
			*c.queue() = append(*c.queue(), c)
		}
	}
}

func (s *selection) leaveQueues() {
	if !s.queued {
		return
	}
	s.queued = false
	for _, c := range s.cases {
		if c.channel != nil {
			// Closing the gap from the front is free for the first in line.
			queue := *c.queue()
			index := slices.Index(queue, c)
			copy(queue[1:], queue[:index])
			queue[0], *c.queue() = nil, queue[1:]
		}
	}
}

func (s *selection) woken() bool {
	if s.chosen != nil {
		return true
	}
	deadline := s.deadline()
	return deadline != opcode.Forever && deadline <= s.thread.Now()
}

// deadline is when the first of the selection's timers has a value for it.
func (s *selection) deadline() time.Duration {
	first := opcode.Forever
	for _, c := range s.cases {
		switch {
		case c.channel == nil || c.channel.timer == nil:
		case len(c.channel.buffer) > 0:
			return 0
		case c.channel.timer.armed && (first == opcode.Forever || c.channel.timer.when < first):
			first = c.channel.timer.when
		}
	}
	return first
}

func (s *selection) describe() string {
	switch c := s.chosen; {
	case c != nil && c.closed:
		return "finds " + c.channel.name + " closed"
	case c != nil && c.send:
		return "sends on " + c.channel.name
	case c != nil:
		return "receives from " + c.channel.name
	case s.ready > 1:
		return "finds several cases ready among " + s.names()
	case s.hasDefault:
		return "takes the default: nothing is ready on " + s.names()
	}
	return "begins to wait on " + s.names()
}

func (s *selection) names() string {
	if len(s.cases) == 0 {
		return "an empty select"
	}
	names := make([]string, len(s.cases))
	for i, c := range s.cases {
		if names[i] = "a nil channel"; c.channel != nil {
			names[i] = c.channel.name
		}
	}
	return strings.Join(names, " or ")
}

func (c *Case) canProceed() bool {
	return c.channel != nil && (c.send && c.channel.canSend() || !c.send && c.channel.canReceive())
}

func (c *Case) queue() *[]*Case {
	if c.send {
		return &c.channel.senders
	}
	return &c.channel.receivers
}

// edge is the address that the case's thread released when it arrived.
func (c *Case) edge() unsafe.Pointer { return unsafe.Pointer(c.selection) }

func (c *Case) complete(after unsafe.Pointer) {
	c.selection.chosen, c.selection.after = c, after
	c.selection.leaveQueues()
}

func (c *Case) findClosed() {
	c.closed = true
	c.complete(c.channel.closer)
}
