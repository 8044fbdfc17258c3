package subject

import (
	"bytes"
	"encoding/json"
	"iter"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/suite"
)

// Suite is a suite whose cases run against a program.
type Suite struct {
	suite.Suite
	*Program
}

// inputOf is a suite's own input type, *T.
type inputOf[T any] interface {
	*T
	seamrun.Input
}

// NewSuite returns a suite whose inputs are drawn by generate and judged by
// judge. In a case file they look like the plain inputs: the command is no part of them.
func NewSuite[T any, P inputOf[T]](
	program *Program, goals []string, generate func(*rapid.T, suite.Params) P, judge func(P, *seamrun.Env, *Session),
) Suite {
	bind := func(plain P) seamrun.Input { return &input[T, P]{Plain: *plain, program: program, judge: judge} }
	return Suite{Program: program, Suite: suite.Suite{
		Name:      program.suite,
		Goals:     goals,
		MustRecur: mustRecur,
		Generate:  func(t *rapid.T, params suite.Params) seamrun.Input { return bind(generate(t, params)) },
		New:       func() seamrun.Input { return bind(new(T)) },
	}}
}

// input binds a plain input to a program. The shrinker sees only Plain.
type input[T any, P inputOf[T]] struct {
	Plain   T
	program *Program
	judge   func(P, *seamrun.Env, *Session)
}

// CommandOf returns the command that an input runs against, or "" if it runs against the runtime.
func CommandOf(in search.Input) string {
	if bound, ok := in.(interface{ command() string }); ok {
		return bound.command()
	}
	return ""
}

func (in *input[T, P]) command() string { return in.program.command }

func (in *input[T, P]) Validate() error { return P(&in.Plain).Validate() }

func (in *input[T, P]) Operations() int { return P(&in.Plain).Operations() }

func (in *input[T, P]) String() string { return P(&in.Plain).String() }

func (in *input[T, P]) MarshalJSON() ([]byte, error) { return json.Marshal(&in.Plain) }

// UnmarshalJSON refuses unknown fields itself, since a decoder's settings stop here.
func (in *input[T, P]) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(&in.Plain)
}

func (in *input[T, P]) Run(env *seamrun.Env) {
	in.program.converse(env, func(session *Session) { in.judge(&in.Plain, env, session) })
}

// Configure keeps the explorer's watchdog from firing before the session's own timeouts.
func (in *input[T, P]) Configure(config *seamrun.Config) {
	config.StuckAfter = 10 * (startTimeout + in.program.timeout())
}

// Smaller binds the plain input's own shrinking moves.
func (in *input[T, P]) Smaller() iter.Seq[search.Input] {
	return func(yield func(search.Input) bool) {
		plain, shrinks := search.Input(P(&in.Plain)).(interface{ Smaller() iter.Seq[search.Input] })
		if !shrinks {
			return
		}
		for smaller := range plain.Smaller() {
			if same, ok := smaller.(P); ok && !yield(&input[T, P]{Plain: *same, program: in.program, judge: in.judge}) {
				return
			}
		}
	}
}
