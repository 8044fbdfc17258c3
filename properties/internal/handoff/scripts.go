package handoff

import (
	"math"
	"time"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/model/ring"
	"github.com/lockstep/lockstep/properties/internal/misuse"
	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/seam/sync"
)

// Run implements [seamrun.Input].
func (in *Input) Run(env *seamrun.Env) {
	if in.Misuse {
		type settings struct{ Capacity, Spins int }
		build := func(s settings) (Queue, error) { return newRuntimeQueue(s.Capacity, s.Spins) }
		misuse.Require(env, build, nil, settings{0, 0}, settings{-1, 0}, settings{math.MaxInt, 0}, settings{1, -1})
	}
	queue, err := newRuntimeQueue(in.Capacity, in.Spins)
	if err != nil {
		env.Failf("bounds", "ring refused", "a valid ring was refused: %v", err)
	}
	in.runOn(env, queue)
}

func (in *Input) runOn(env *seamrun.Env, queue Queue) {
	if len(in.Producer)+len(in.Consumer)+len(in.Bystander) == 0 {
		RunSequence(env, queue, in.Capacity, in.fullSequence())
		return
	}
	model := runSequence(env, queue, in.Capacity, in.fullSequence())
	pushed, popped := model.pushed, model.pushed-len(model.Items)
	s := &session{env: env, queue: queue, ledger: &ledger{
		env: env, capacity: in.Capacity, closing: model.Closed, closed: model.Closed,
		accepted: pushed, offered: pushed, received: popped, requested: popped,
	}}
	due := len(model.Items) + offered(in.Producer)
	othersClose := model.Closed || closes(in.Producer) || closes(in.Bystander)
	lateDrain := in.LateDrain && (closes(in.Consumer) || closes(in.Bystander))

	s.start("producer", func() { s.produce(in.Producer, pushed) })
	s.start("consumer", func() {
		if due := s.consume(in.Consumer, due, othersClose); !lateDrain {
			s.drain(due, othersClose || closes(in.Consumer))
		}
	})
	if len(in.Bystander) > 0 {
		s.start("bystander", func() {
			for _, operation := range in.Bystander {
				s.pauseOrClose(operation)
			}
		})
	}
	s.threads.Wait()
	if lateDrain {
		s.drain(0, true)
	}
	if length := queue.Len(); length != 0 {
		env.Failf("quiet", "not empty", "every item was popped, but the ring's length is %d", length)
	}
}

// A session is the threads of one run, around one queue.
type session struct {
	env     *seamrun.Env
	queue   Queue
	ledger  *ledger
	threads sync.WaitGroup
}

func (s *session) start(name string, body func()) {
	s.threads.Add(1)
	seam.Go(name, func() {
		body()
		s.threads.Done()
	})
}

// produce runs the producer's script. last is the number of the latest item pushed before it.
func (s *session) produce(script []Operation, last int) {
	for _, operation := range script {
		if !operation.Kind.Pushes() {
			s.pauseOrClose(operation)
			continue
		}
		count, status := s.push(operation, last)
		last += count
		for ; status != ring.Closed && count < operation.Size(); count++ {
			var placed int
			placed, status = s.push(Operation{Kind: Push}, last)
			last += placed
		}
	}
}

// consume runs the consumer's script, and returns how many items are still due.
// It skips a blocking pop that nothing would ever end.
func (s *session) consume(script []Operation, due int, willClose bool) int {
	for _, operation := range script {
		switch {
		case !operation.Kind.Pops():
			s.pauseOrClose(operation)
			willClose = willClose || operation.Kind == Close
		case due > 0 || willClose || !operation.Kind.blocks():
			count, _ := s.pop(operation)
			due -= count
		}
	}
	return due
}

// drain pops what is due or, if the ring will close, everything until it does.
func (s *session) drain(due int, willClose bool) {
	for status := ring.OK; status != ring.Closed && (due > 0 || willClose); due-- {
		_, status = s.pop(Operation{Kind: Pop})
	}
}

func (s *session) push(operation Operation, last int) (int, ring.Status) {
	items := numbered(last, operation.Size())
	if s.env.Tracing() {
		s.env.Notef("calls %v with %v", operation, items)
	}
	s.env.Observe(func() { s.ledger.beginPush(operation) })
	start := s.now(operation)
	count, status := s.queue.Push(operation, items)
	if s.env.Tracing() {
		s.env.Notef("has pushed %v: %s", items[:min(max(count, 0), len(items))], status)
	}
	s.env.Observe(func() { s.ledger.endPush(operation, count, status) })
	s.checkPatience(operation, status, start)
	return count, status
}

func (s *session) pop(operation Operation) (int, ring.Status) {
	if s.env.Tracing() {
		s.env.Notef("calls %v", operation)
	}
	s.env.Observe(func() { s.ledger.beginPop(operation) })
	start := s.now(operation)
	items, status := s.queue.Pop(operation)
	if s.env.Tracing() {
		s.env.Notef("has popped %v: %s", items, status)
	}
	s.env.Observe(func() { s.ledger.endPop(operation, items, status) })
	s.checkPatience(operation, status, start)
	return len(items), status
}

func (s *session) pauseOrClose(operation Operation) {
	if operation.Kind == Pause {
		seam.Sleep(operation.duration())
		return
	}
	s.env.Notef("closes the ring")
	s.env.Observe(func() { s.ledger.closing = true })
	s.queue.Close()
	s.env.Observe(func() { s.ledger.closed = true })
}

// now reads the clock only for the forms that checkPatience judges.
func (s *session) now(operation Operation) time.Duration {
	if !operation.Kind.timed() || !s.env.Controlled() {
		return 0
	}
	return time.Duration(seam.Nanotime())
}

// checkPatience fails a timed call that gave up early, as on a stale wake-up.
func (s *session) checkPatience(operation Operation, status ring.Status, start time.Duration) {
	if status != ring.TimedOut || !s.env.Controlled() {
		return
	}
	if waited := s.now(operation) - start; waited < operation.duration() {
		s.env.Failf("model", "early timeout", "%v gave up after %v", operation, waited)
	}
}
