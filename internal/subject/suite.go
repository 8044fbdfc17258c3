package subject

import (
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

// NewSuite returns a suite whose inputs are drawn by generate and judged by judge. They are
// the suite's plain inputs, so the command is no part of a case file.
func NewSuite[T any, P inputOf[T]](
	program *Program, goals []string, generate func(*rapid.T, suite.Params) P, judge func(P, *seamrun.Env, *Session),
) Suite {
	return Suite{Program: program, Suite: suite.Suite{
		Name:      program.suite,
		Subject:   program.command,
		Goals:     goals,
		MustRecur: mustRecur,
		Generate:  func(t *rapid.T, params suite.Params) seamrun.Input { return generate(t, params) },
		New:       func() seamrun.Input { return P(new(T)) },
		Bind: func(plain search.Input) seamrun.Input {
			return conversation{plain, program, func(session *Session) { judge(plain.(P), session.env, session) }}
		},
	}}
}

// A conversation is an input that runs against a program.
type conversation struct {
	search.Input
	program *Program
	talk    func(*Session)
}

func (c conversation) Run(env *seamrun.Env) { c.program.converse(env, c.talk) }

// Configure keeps the explorer's watchdog from firing before the session's own timeouts,
// and lockstep's source out of the trace.
func (c conversation) Configure(config *seamrun.Config) {
	config.StuckAfter = 10 * (startTimeout + c.program.timeout())
	config.Proxy = true
}
