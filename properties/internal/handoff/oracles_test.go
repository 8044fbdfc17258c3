package handoff

import (
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search/strategy"
	"github.com/lockstep/lockstep/model/ring"
)

// broken is the runtime's ring with some of its calls replaced.
type broken struct {
	Queue
	extraRoom, extraLength int
	neverCloses            bool
	push                   func(Queue, Operation, []int) (int, ring.Status)
	pop                    func(Queue, Operation) ([]int, ring.Status)
}

func (b broken) run(env *seamrun.Env, in *Input) {
	b.Queue, _ = newRuntimeQueue(in.Capacity+b.extraRoom, 0)
	in.runOn(env, b)
}

func (b broken) Push(form Operation, items []int) (int, ring.Status) {
	if b.push != nil {
		return b.push(b.Queue, form, items)
	}
	return b.Queue.Push(form, items)
}

func (b broken) Pop(form Operation) ([]int, ring.Status) {
	if b.pop != nil {
		return b.pop(b.Queue, form)
	}
	return b.Queue.Pop(form)
}

func (b broken) Close() {
	if !b.neverCloses {
		b.Queue.Close()
	}
}

func (b broken) Len() int { return b.Queue.Len() + b.extraLength }

func pushing(count int, status ring.Status) broken {
	return broken{push: func(Queue, Operation, []int) (int, ring.Status) { return count, status }}
}

func popping(status ring.Status) broken {
	return broken{pop: func(Queue, Operation) ([]int, ring.Status) { return nil, status }}
}

var reversing = broken{pop: func(queue Queue, form Operation) ([]int, ring.Status) {
	items, status := queue.Pop(form)
	slices.Reverse(items)
	return items, status
}}

func TestEachOracleFails(t *testing.T) {
	var runner seamrun.Runner
	defer runner.Close()
	script := func(kinds ...Kind) (operations []Operation) {
		for _, kind := range kinds {
			operations = append(operations, Operation{Kind: kind, Items: 2, Microseconds: 5})
		}
		return operations
	}
	for _, test := range []struct {
		want  string
		queue broken
		in    Input
	}{
		{": ", broken{}, Input{Sequence: script(Push), Producer: script(PushBatch, Close), Consumer: script(PopFor)}},
		{"model: outcome", broken{extraRoom: 1}, Input{Sequence: script(PushBatch, TryPush)}},
		{"model: outcome", broken{extraLength: 1}, Input{Sequence: script(Push)}},
		{"fifo: wrong item", reversing, Input{Sequence: script(PushBatch, PopBatch)}},
		{"fifo: wrong item", reversing, Input{Sequence: script(PushBatch), Consumer: script(PopBatch)}},
		{"bounds: overfull", broken{extraRoom: 1}, Input{Producer: script(PushBatch, Push), Consumer: script(Pause)}},
		{"model: push after close", broken{neverCloses: true}, Input{Producer: script(Close, Push), Consumer: script(Pause)}},
		{"model: close unseen", broken{neverCloses: true}, Input{Consumer: script(Close, TryPop)}},
		{"model: room refused", pushing(0, ring.Full), Input{Producer: script(TryPush)}},
		{"model: wrong count", pushing(1, ring.OK), Input{Producer: script(PushBatch)}},
		{"model: wrong count", popping(ring.OK), Input{Consumer: script(TryPop)}},
		{"model: wrong status", pushing(0, ring.Closed), Input{Producer: script(Push)}},
		{"model: wrong status", popping(ring.Empty), Input{Consumer: script(PopFor)}},
		{"model: items withheld", popping(ring.Empty), Input{Sequence: script(Push), Consumer: script(TryPop)}},
		{"model: early timeout", popping(ring.TimedOut), Input{Consumer: script(PopFor)}},
		{"live: deadlock", pushing(1, ring.OK), Input{Producer: script(Push)}},
		{"quiet: not empty", broken{extraLength: 1}, Input{Producer: script(Push)}},
	} {
		test.in.Capacity = 2
		got := runner.Run(seamrun.Config{}, strategy.NewRandom(1), func(env *seamrun.Env) { test.queue.run(env, &test.in) }).Violation
		if got.String() != test.want {
			t.Errorf("%+v: want %s, got %s: %s", test.in, test.want, got, got.Message)
		}
	}
}

func TestItemThatSlipsPastCloseIsLost(t *testing.T) {
	got := seamrun.RunReal(t.Context(), 1, func(env *seamrun.Env) {
		l := &ledger{env: env, capacity: 1, closing: true}
		l.beginPush(Operation{Kind: Push})
		l.beginPop(Operation{Kind: Pop})
		l.endPop(Operation{Kind: Pop}, nil, ring.Closed)
		l.endPush(Operation{Kind: Push}, 1, ring.OK)
	}).Violation
	if got.String() != "no-lost-buffer: stranded item" {
		t.Errorf("got %s: %s", got, got.Message)
	}
}

func TestEditedCasesAreRefusedByName(t *testing.T) {
	for want, in := range map[string]Input{
		"capacity is 0":                         {},
		"producer[0]: the producer may not pop": {Capacity: 1, Producer: []Operation{{Kind: Pop}}},
		"sequence[0]: items is -1":              {Capacity: 1, Sequence: []Operation{{Items: -1}}},
	} {
		if err := in.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
