// Package gopterlist searches a suite with gopter's commands package. The
// oracles are the suite's own; only the generators and the shrinker differ, so
// that a blind spot of rapid's is not the harness's too.
package gopterlist

import (
	"fmt"
	"slices"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/commands"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/strategy"
)

// Search draws a configuration C and a list of operations O, and judges the
// list after each one is added.
type Search[C, O any] struct {
	Configuration gopter.Gen
	Operation     func(C) gopter.Gen
	Run           func(*seamrun.Env, C, []O)
}

// history is gopter's system under test: a suite runs whole lists, so it grows one.
type history[C, O any] struct {
	configuration C
	operations    []O
}

// Check searches that many lists from a fixed seed, and returns the shrunk failure, if any.
func (s Search[C, O]) Check(lists int) error {
	var runner seamrun.Runner
	defer runner.Close()
	parameters := gopter.DefaultTestParametersWithSeed(1)
	parameters.MinSuccessfulTests, parameters.MaxSize = lists, 24
	result := commands.Prop(&commands.ProtoCommands{
		InitialStateGen: s.Configuration,
		NewSystemUnderTestFunc: func(state commands.State) commands.SystemUnderTest {
			return &history[C, O]{configuration: as[C](state)}
		},
		GenCommandFunc: func(state commands.State) gopter.Gen {
			return s.Operation(as[C](state)).Map(func(operation O) commands.Command { return s.command(&runner, operation) })
		},
	}).Check(parameters)
	switch {
	case result.Passed():
		return nil
	case len(result.Args) > 0:
		return fmt.Errorf("%v: %v", result.Labels, result.Args[0].Arg)
	}
	return fmt.Errorf("gopter ended with status %v: %w", result.Status, result.Error)
}

func (s Search[C, O]) command(runner *seamrun.Runner, operation O) commands.Command {
	return &commands.ProtoCommand{
		Name: fmt.Sprintf("%+v", operation),
		RunFunc: func(system commands.SystemUnderTest) commands.Result {
			past := as[*history[C, O]](system)
			past.operations = append(slices.Clip(past.operations), operation)
			return runner.Run(seamrun.Config{Finite: true}, strategy.NewRandom(1), func(env *seamrun.Env) {
				s.Run(env, past.configuration, past.operations)
			})
		},
		PostConditionFunc: func(_ commands.State, outcome commands.Result) *gopter.PropResult {
			result := as[search.Result](outcome)
			return gopter.NewPropResult(result.Verdict == search.Held, fmt.Sprint(result.Violation, ": ", result.Violation.Message, result.Reason))
		},
	}
}

// as recovers a value that went through gopter's untyped interfaces.
func as[T any](value any) T {
	typed, _ := value.(T)
	return typed
}
