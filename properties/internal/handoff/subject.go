package handoff

import (
	"slices"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/subject"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/model/ring"
)

var closable = subject.Setting{Name: "close", Default: 0, Least: 0, Most: 1}

// ForSubject returns the suite with another program's ring in the runtime's
// place. Only an input's sequence runs, and only the forms that never wait.
func ForSubject(command string) (subject.Suite, error) {
	program, err := subject.Open(command, Suite.Name, closable)
	if err != nil {
		return subject.Suite{}, err
	}
	kinds, goals := []Kind{TryPush, TryPushBatch, TryPop, TryPopBatch}, []string{goalFull}
	if program.Declared(closable) == 1 {
		kinds, goals = append(kinds, Close), append(goals, goalDrainAfterClose)
	}
	supported := func(sequence []Operation) []Operation {
		return slices.DeleteFunc(slices.Clone(sequence), func(operation Operation) bool { return !slices.Contains(kinds, operation.Kind) })
	}
	draw := func(t *rapid.T, _ suite.Params) *Input {
		capacity := DrawCapacity(t)
		return &Input{Capacity: capacity, Sequence: supported(DrawSequence(t, capacity, kinds[:2], kinds[2:4]))}
	}
	run := func(in *Input, env *seamrun.Env, session *subject.Session) {
		holds := session.Ask(subject.Request("new", in.Capacity), "ok HOLDS").Numbers[0]
		if holds < 1 {
			env.Failf("bounds", "capacity", "a ring made for %d items says that it holds %d", in.Capacity, holds)
		}
		// The closing pop asks for more than can be left, which finds items that should not be there.
		sequence := append(supported(in.Sequence), Operation{Kind: TryPopBatch, Items: offered(in.Sequence) + 1})
		RunSequence(env, &subjectQueue{session: session}, holds, sequence)
	}
	return subject.NewSuite(program, goals, draw, run), nil
}

// subjectQueue is a subject's ring as a [Queue]. It sends a batch item by item.
type subjectQueue struct {
	session *subject.Session
	length  int
}

func (q *subjectQueue) Push(_ Operation, items []int) (int, ring.Status) {
	for count, item := range items {
		if reply := q.session.Query(subject.Request("push", item), "ok", "full", "closed"); reply.Word != "ok" {
			return count, ring.Status(reply.Word)
		}
		q.length++
	}
	return len(items), ring.OK
}

func (q *subjectQueue) Pop(form Operation) (items []int, _ ring.Status) {
	for range form.Size() {
		reply := q.session.Query("pop", "ok ITEM", "empty", "closed")
		if reply.Word != "ok" && len(items) == 0 {
			return nil, ring.Status(reply.Word)
		}
		if reply.Word != "ok" {
			break
		}
		items = append(items, reply.Numbers...)
		q.length--
	}
	return items, ring.OK
}

func (q *subjectQueue) Close() { q.session.Query("close", "ok") }

func (q *subjectQueue) Len() int { return q.length }
