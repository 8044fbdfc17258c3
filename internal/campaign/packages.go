package campaign

import (
	"context"
	"slices"

	"github.com/lockstep/lockstep/internal/gotest"
	"github.com/lockstep/lockstep/internal/gotest/testjob"
)

// Packages are the [Tests] of Go packages.
type Packages struct {
	Search *gotest.Search
	Plan   *gotest.Plan
}

func goTest(input *testjob.Input) userTest {
	return userTest{name: input.String(), Origin: Origin{Package: input.Package}}
}

func (p Packages) inventory() inventory {
	listed := inventory{code: p.Plan.Executables(), findsRaces: p.Plan.Tests[0].Build != "", newInput: gotest.Inputs}
	for _, input := range p.Plan.Tests {
		listed.tests = append(listed.tests, goTest(&input))
	}
	for _, saved := range p.Plan.Kept {
		listed.kept = append(listed.kept, savedCase{Case: saved.Case, file: saved.File})
	}
	return listed
}

func (p Packages) recheck(ctx context.Context, saved savedCase, out string) (testReport, error) {
	p.Search.Out = out
	report, err := p.Search.Recheck(ctx, p.Plan, gotest.Saved{Case: saved.Case, File: saved.file})
	return goReport(report), err
}

func (p Packages) explore(ctx context.Context, next round) error {
	p.Plan.Tests = slices.DeleteFunc(p.Plan.Tests, func(input testjob.Input) bool {
		return !next.tests[goTest(&input).name]
	})
	p.Search.Seed, p.Search.Budget, p.Search.Out = next.seed, next.budget, next.out
	p.Search.Done = func(report gotest.Report) { next.done(goReport(report)) }
	return p.Search.Search(ctx, p.Plan)
}

func goReport(report gotest.Report) testReport {
	report.Schedules += report.Beside
	// A parallel test that has one schedule alone has more beside the others.
	report.Sequential = report.Sequential && !slices.Contains(report.Goals, testjob.Parallel)
	return testReport{
		name: goTest(&report.Input).name, Outcome: report.Outcome,
		wasInterrupted: report.WasInterrupted(), spent: report.Spent, file: report.File,
	}
}
