package campaign

import (
	"context"
	"slices"

	"github.com/lockstep/lockstep/internal/native"
)

// A Program is the [Tests] of a C or C++ program.
type Program struct {
	// Search has made its plan, and Code is what its method of that name returns.
	Search *native.Search
	Code   []string
}

func programTest(input *native.Input) userTest {
	command := input.Command()
	test := userTest{name: command, Origin: Origin{Program: command}}
	if input.Test != "" {
		test.name = input.Test + " in " + command
	}
	return test
}

func (p Program) inventory() inventory {
	listed := inventory{code: p.Code, findsRaces: true, newInput: native.Inputs}
	for _, input := range p.Search.Tests {
		listed.tests = append(listed.tests, programTest(&input))
	}
	return listed
}

// recheck runs the program as the user has named it, so a case file never chooses what runs.
func (p Program) recheck(ctx context.Context, saved savedCase, out string) (testReport, error) {
	test := p.Search.Tests[0]
	test.Test = saved.Input.(*native.Input).Test
	p.Search.Out = out
	return programReport(p.Search.Recheck(ctx, test, saved.Case)), nil
}

func (p Program) explore(ctx context.Context, next round) error {
	p.Search.Tests = slices.DeleteFunc(p.Search.Tests, func(input native.Input) bool {
		return !next.tests[programTest(&input).name]
	})
	p.Search.Seed, p.Search.Budget, p.Search.Out = next.seed, next.budget, next.out
	p.Search.Done = func(report native.Report) { next.done(programReport(report)) }
	return p.Search.Explore(ctx)
}

func programReport(report native.Report) testReport {
	return testReport{
		name: programTest(&report.Input).name, Outcome: report.Outcome,
		wasInterrupted: report.Reason == native.Interrupted, spent: report.Spent, file: report.File,
	}
}
