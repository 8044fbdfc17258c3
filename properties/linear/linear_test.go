package linear

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// These tests are of what runs under plain go test. Package gotest has those for controlled schedules.

type channel = chan int

var (
	send = Do1("send", func(c channel, item int) { c <- item }, rapid.Just(1)).
		WaitsWhile(func(c channel) bool { return len(c) == cap(c) })
	receive = Op("receive", func(c channel) int { return <-c }).WaitsWhile(func(c channel) bool { return len(c) == 0 })
	length  = Op("len", func(c channel) int { return len(c) })
)

func channels(size int) *Spec[channel] {
	made := func() channel { return make(channel, size) }
	return &Spec[channel]{
		New: made, Reference: made, Close: func(channel) {}, Operations: []Operation[channel]{send, receive, length},
	}
}

func script[T any](operations ...Operation[T]) (calls []*call[T]) {
	for _, each := range operations {
		calls = append(calls, rapid.Custom(func(t *rapid.T) *call[T] {
			rapid.Bool().Draw(t, "unused") // a generator has to draw something
			return each.drawCall(t)
		}).Example(1))
	}
	return calls
}

func sideBySide[T any](scripts ...[]*call[T]) scenario[T] { return scenario[T]{scripts: scripts} }

func TestAChannelIsLinearizable(t *testing.T) { Check(t, *channels(2)) }

func TestOnlyCallsThatOverlapMayBeReordered(t *testing.T) {
	calls := script(send, length)
	for _, each := range []struct {
		began, ended int64
		result       int
		want         error
	}{
		{1, 2, 0, nil}, {1, 2, 1, errNotLinearizable},
		{4, 5, 0, nil}, {4, 5, 1, nil}, {4, 5, 2, errNotLinearizable},
		{7, 8, 1, nil}, {7, 8, 0, errNotLinearizable},
	} {
		err := channels(1).judge([]outcome[channel]{
			{calls[0], 1, 3, 6, nothing{}}, {calls[1], 2, each.began, each.ended, each.result},
		})
		if !errors.Is(err, each.want) {
			t.Errorf("%+v: got %v", each, err)
		}
	}
}

func TestACallMustNotReturnWhileItShouldWait(t *testing.T) {
	calls := script(send, send, receive)
	for secondEnds, want := range map[int64]error{4: errNotLinearizable, 7: nil} {
		err := channels(1).judge([]outcome[channel]{
			{calls[0], 1, 1, 2, nothing{}}, {calls[1], 1, 3, secondEnds, nothing{}}, {calls[2], 2, 5, 6, 1},
		})
		if !errors.Is(err, want) {
			t.Errorf("ending at %d: got %v", secondEnds, err)
		}
	}
}

func TestOnlyWaitsWithoutEndAreDropped(t *testing.T) {
	drain := Do("drain", func(c channel) {
		for len(c) > 0 {
			<-c
		}
	})
	for want, drawn := range map[string]scenario[channel]{
		"{receive() | send(1)}":           sideBySide(script(receive), script(send)),
		"{send(1), send(1) | receive()}":  sideBySide(script(send, send), script(receive)),
		"{len() | }":                      sideBySide(script(length, receive), script(receive)),
		"{send(1) | drain() | }":          sideBySide(script(send), script(drain), script(receive)),
		"send(1); {len() | len()}; len()": {script(send, send), script(send, length), [][]*call[channel]{script(length), script(length)}},
	} {
		if got := channels(1).withoutEndlessWaits(drawn).GoString(); got != want {
			t.Errorf("%#v became %s, want %s", drawn, got, want)
		}
	}
}

func TestEachRoleHasOneGoroutine(t *testing.T) {
	spec := Spec[channel]{Operations: []Operation[channel]{send.By("producer"), receive.By("consumer"), length}}
	all := ""
	for seed := range 300 {
		drawn := spec.scenarios().Example(seed)
		for i, each := range drawn.scripts {
			text := listed(each)
			if i != 0 && strings.Contains(text, "send") || i != 1 && strings.Contains(text, "receive") {
				t.Fatalf("got %#v", drawn)
			}
			all += fmt.Sprintf("%d %s\n", i, text)
		}
	}
	for _, want := range []string{"0 send", "0 len", "1 receive", "2 len"} {
		if !strings.Contains(all, want) {
			t.Errorf("no script begins %q", want)
		}
	}
}

func stressed[T any](spec *Spec[T], drawn scenario[T]) error {
	_, err := newStress(spec).run(drawn)
	return err
}

func expectFailure(t *testing.T, err error, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestStressFindsALostUpdate(t *testing.T) {
	// In the object, two calls always meet between the load and the store.
	counters := func(callers int) func() func() int32 {
		return func() func() int32 {
			var count atomic.Int32
			var meeting sync.WaitGroup
			meeting.Add(callers)
			return func() int32 {
				old := count.Load()
				if callers > 0 {
					meeting.Done()
					meeting.Wait()
				}
				count.Store(old + 1)
				return old
			}
		}
	}
	next := Op("Next", func(counter func() int32) int32 { return counter() })
	spec := &Spec[func() int32]{New: counters(2), Reference: counters(0), Close: func(func() int32) {}}
	expectFailure(t, stressed(spec, sideBySide(script(next), script(next))),
		"not linearizable", "| goroutine 1 ", "| goroutine 2 ", "Next() begins", "returns 0")
}

func TestStressReportsPanicsAndHangs(t *testing.T) {
	closes := Do("close", func(c channel) { close(c) })
	expectFailure(t, stressed(channels(1), sideBySide(script(closes), script(closes))),
		"panicked: close of closed channel", "close() has not returned")

	impatient := newStress(channels(1))
	impatient.patience = 100 * time.Millisecond
	_, err := impatient.run(scenario[channel]{setUp: script(receive.WaitsWhile(nil))})
	expectFailure(t, err, "has not ended after 100ms", "WaitsWhile")

	exits := Do("exit", func(channel) { runtime.Goexit() })
	expectFailure(t, stressed(channels(1), sideBySide(script(exits), script(length))), "a call exited")

	broken := channels(1)
	broken.Close = func(channel) { panic("in Close") }
	expectFailure(t, stressed(broken, sideBySide(script(length), script(length))), "panicked: in Close")
}

func TestNaNIsTheSameAsNaN(t *testing.T) {
	mean := Op("Mean", func(channel) []float64 { return []float64{math.NaN()} })
	if err := stressed(channels(1), sideBySide(script(mean), script(mean))); err != nil || same(math.NaN(), 0.0) {
		t.Error(err)
	}
}

func TestAReferenceThatVariesIsNotBlamedOnTheObject(t *testing.T) {
	var shared atomic.Int32
	next := Op("Next", func(channel) int32 { return shared.Add(1) })
	expectFailure(t, stressed(channels(1), sideBySide(script(next), script(next))), "is not deterministic")
}

func TestAllThatIsMadeIsClosed(t *testing.T) {
	var open atomic.Int32
	spec := channels(1)
	spec.New = func() channel {
		open.Add(1)
		return make(channel, 1)
	}
	spec.Reference, spec.Close = spec.New, func(channel) { open.Add(-1) }
	if err := stressed(spec, sideBySide(script(send, length), script(receive, length))); err != nil || open.Load() != 0 {
		t.Errorf("%d are left open, with %v", open.Load(), err)
	}
}

func TestIncompleteSpecsAreRefused(t *testing.T) {
	with := func(operations ...Operation[channel]) Spec[channel] {
		return Spec[channel]{New: channels(1).New, Operations: operations}
	}
	for want, spec := range map[string]Spec[channel]{
		"no New":            {Operations: []Operation[channel]{length}},
		"no Operations":     with(),
		"operation 1 lacks": with(Operation[channel]{}),
		"operation 2 lacks": with(length, Do1("send", func(channel, int) {}, nil)),
		"operation 3 lacks": with(length, length, Do[channel]("close", nil)),
		"have one role":     with(send.By("a"), receive.By("a")),
		"have 5 roles":      with(send.By("a"), send.By("b"), send.By("c"), send.By("d"), send.By("e")),
	} {
		expectFailure(t, spec.validate(), want)
	}
}
