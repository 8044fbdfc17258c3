package handoff

import (
	"fmt"
	"iter"
	"slices"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/subject"
	"github.com/lockstep/lockstep/internal/suite"
)

var (
	closable  = subject.Setting{Name: "close", Default: 0, Least: 0, Most: 1}
	pushWaits = subject.Setting{Name: "push_waits", Default: 0, Least: 0, Most: 1}
	popWaits  = subject.Setting{Name: "pop_waits", Default: 0, Least: 0, Most: 1}
)

// smallLength is the longest sequence of an exhaustive search: enough to wrap a ring of two and then find it full.
const smallLength = 5

// ForSubject returns the suite with another program's ring in the runtime's
// place. Only an input's sequence runs, and only the kinds that stand for a request.
func ForSubject(command string) (subject.Suite, error) {
	program, err := subject.Open(command, Suite.Name, closable, pushWaits, popWaits)
	if err != nil {
		return subject.Suite{}, err
	}
	singles, goals := []Kind{TryPush, TryPop}, []string{goalFull}
	if program.Declared(closable) == 1 {
		singles = append(singles, Close)
		goals = append(goals, goalDrainAfterClose)
	}
	if program.Declared(pushWaits) == 1 {
		goals = append(goals, goalProducerWaits)
	}
	if program.Declared(popWaits) == 1 {
		goals = append(goals, goalConsumerWaits)
	}
	kinds := append([]Kind{TryPushBatch, TryPopBatch}, singles...)
	supported := func(sequence []Operation) []Operation {
		return slices.DeleteFunc(slices.Clone(sequence), func(operation Operation) bool {
			return !slices.Contains(kinds, operation.Kind)
		})
	}
	draw := func(t *rapid.T, _ suite.Params) *Input {
		capacity := DrawCapacity(t)
		sequence := DrawSequence(t, capacity, []Kind{TryPush, TryPushBatch}, []Kind{TryPop, TryPopBatch})
		return &Input{Capacity: capacity, Sequence: supported(sequence)}
	}
	run := func(in *Input, env *seamrun.Env, session *subject.Session) {
		newContract(env, session, in.Capacity).run(supported(in.Sequence))
	}
	opened := subject.NewSuite(program, goals, draw, run)
	opened.Small = func() iter.Seq[seamrun.Input] { return slices.Values(smallSequences(singles)) }
	opened.SmallScope = fmt.Sprintf("capacities 1-2 with every list of up to %d requests", smallLength)
	return opened, nil
}

// smallSequences lists short sequences too, since only the last request of one may wait.
func smallSequences(kinds []Kind) []seamrun.Input {
	inputs := []seamrun.Input{&Input{Capacity: 1}, &Input{Capacity: 2}}
	for next := 0; ; next++ {
		shorter := inputs[next].(*Input)
		if len(shorter.Sequence) == smallLength {
			return inputs
		}
		for _, kind := range kinds {
			sequence := append(slices.Clone(shorter.Sequence), Operation{Kind: kind})
			inputs = append(inputs, &Input{Capacity: shorter.Capacity, Sequence: sequence})
		}
	}
}
