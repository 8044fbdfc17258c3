package native

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/search"
)

// kinds is by Kind of cpp/thread.h.
var kinds = [...]opcode.Kind{
	opcode.Start, opcode.Resume, opcode.Yield, opcode.Sleep, opcode.Load, opcode.Store, opcode.Update,
	opcode.CompareAndSwap, opcode.Lock, opcode.TryLock, opcode.Unlock, opcode.ReadLock, opcode.TryReadLock,
	opcode.CondEnlist, opcode.CondWait, opcode.Signal, opcode.Broadcast, opcode.GroupWait, opcode.Park, opcode.Unpark,
	opcode.Read, opcode.Write,
}

// A run mirrors the program's threads for a strategy, from the events of one schedule.
type run struct {
	*process
	symbols  *symbols
	strategy search.Strategy
	// ignored, if not nil, is the input's Ignore.
	ignored *regexp.Regexp
	tracer  *tracer // nil unless it is traced

	state    search.State
	schedule search.Schedule
	// stack is for the next event that takes one.
	stack []uint64
	// answer is for the program, at the end of its events. Once it is Stop, only the end matters.
	answer int64
	// These are for the program, from when the run begins.
	nextPatience, nextShownFrom uint64

	ending
}

var (
	errSharesState  = errors.New("the runs would share descriptors or memory")
	errOtherVersion = errors.New("it was built by another version of lockstep; build it again")
)

// follow answers the program until its run ends.
func (r *run) follow(ctx context.Context) error {
	r.state.Threads = append(r.state.Threads, search.ThreadState{Name: "main", Parent: search.NoThread})
	for !r.over {
		if r.serving {
			r.tracing, r.patience, r.shownFrom = number(r.tracer != nil), r.nextPatience, r.nextShownFrom
			r.handOver(r.answer)
		}
		waitErr := r.awaitTurn(ctx)
		if waitErr != nil && !errors.Is(waitErr, errEnded) {
			return waitErr
		}
		if err := r.takeTurn(ctx); err != nil {
			return err
		}
		if waitErr != nil && !r.over {
			return waitErr
		}
		if !r.serving && !r.over {
			r.handOver(0) // its list of events was full
		}
	}
	return nil
}

func (r *run) takeTurn(ctx context.Context) error {
	for next := range r.takeEvents() {
		switch next.kind {
		case helloEvent:
			r.greeted = true
			if next.words[0] != protocol {
				return errOtherVersion
			}
		case servingEvent:
			r.serving = true
			if next.words[0] != 0 && r.forkEarly == 0 {
				return errSharesState
			}
		case moduleEvent:
			r.symbols.add(module{
				bias: next.words[0], start: next.words[1], end: next.words[2], path: string(next.text),
			})
		case endEvent:
			r.over, r.steps, r.status = true, int(next.words[0]), int(next.words[1])
			r.announced, r.unpicked = next.words[2] != unannounced, int(next.words[3])
		default:
			if !r.stopped() {
				r.see(ctx, next)
			}
		}
	}
	return nil
}

func (r *run) stopped() bool { return r.answer == int64(search.Stop) }

func (r *run) see(ctx context.Context, next event) {
	words, state := next.words, &r.state
	switch next.kind {
	case stackEvent:
		r.stack = slices.Clone(words)
		return
	case spawnEvent:
		name := fmt.Sprint("thread ", len(state.Threads))
		state.Threads = append(state.Threads, search.ThreadState{Name: name, Parent: search.ThreadID(words[0])})
	case announceEvent:
		state.Threads[words[0]].Next = search.Op{
			Kind: kinds[words[1]], Object: search.ObjectID(words[2]), Site: uintptr(words[3]),
		}
	case enabledEvent:
		r.setEnabled(search.ThreadID(words[0]), words[1] != 0)
	case exitEvent:
		state.Threads[words[0]].Done = true
		r.setEnabled(search.ThreadID(words[0]), false)
	case pickEvent:
		r.pick(ctx, words)
	case chooseEvent:
		r.choose(search.ThreadID(words[0]), int(words[1]))
	case delayedEvent:
		r.record(search.DelayStep(state.Last.Thread, time.Duration(words[0])))
		state.Delayed = true
	case accessEvent:
		r.accesses = append(r.accesses, access{
			thread: search.ThreadID(words[0]), address: words[1], stack: r.stack,
			writes: words[2] != 0, frees: words[3] != 0,
		})
	case failureEvent:
		r.failure = &failure{
			kind: failureKind(words[0]), thread: search.ThreadID(words[1]), stack: r.stack,
			number: int(words[2]), text: string(next.text),
		}
		if words[3] != 0 {
			r.answer = int64(number(r.ignoreFailure()))
		}
	case ranAheadEvent:
		r.ranAhead = true
	default:
	}
	if r.tracer != nil && !r.stopped() {
		r.tracer.see(next)
	}
	if next.kind != objectEvent {
		r.stack = nil
	}
}

func (r *run) setEnabled(thread search.ThreadID, enabled bool) {
	switch place, was := slices.BinarySearch(r.state.Enabled, thread); {
	case enabled && !was:
		r.state.Enabled = slices.Insert(r.state.Enabled, place, thread)
	case was && !enabled:
		r.state.Enabled = slices.Delete(r.state.Enabled, place, place+1)
	}
}

// pick asks the strategy, also about a step that the program has taken already because there was no other.
func (r *run) pick(ctx context.Context, words []uint64) {
	const stepsPerLook = 1024
	state, flags := &r.state, words[3]
	state.Last = search.Event{Thread: search.ThreadID(words[0]), ReadOnly: flags&readOnlyFlag != 0}
	state.Last.Kind, state.Last.Object = kinds[words[1]], search.ObjectID(words[2])
	_, state.LastEnabled = slices.BinarySearch(state.Enabled, state.Last.Thread)
	state.Spinning, state.CanDelay = flags&spinningFlag != 0, flags&canDelayFlag != 0
	state.Now = time.Duration(words[4])
	picked := r.strategy.Pick(state)
	if state.Step%stepsPerLook == stepsPerLook-1 && ctx.Err() != nil {
		picked = search.Stop
	}
	r.answer, state.Delayed = int64(picked), false
	if picked >= 0 {
		next := &state.Threads[picked].Next
		r.record(search.Step{
			Thread: picked, Kind: next.Kind, Value: int32(next.Object), Preemption: state.Preempts(picked),
		})
	}
}

func (r *run) choose(thread search.ThreadID, count int) {
	r.state.Last.Thread = thread
	chosen := r.strategy.Choose(&r.state, count)
	r.answer = int64(chosen)
	if chosen >= 0 {
		r.record(search.Step{Thread: thread, Kind: opcode.Choose, Value: int32(chosen)})
	}
}

func (r *run) record(step search.Step) {
	r.schedule = append(r.schedule, step)
	r.state.Step++
}
