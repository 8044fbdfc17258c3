package gotest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/draws"
	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/gotest/testjob"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
	"github.com/lockstep/lockstep/internal/worker"
)

// replayLimit bounds a schedule that has ended before. It is generous because tracing is slow.
const replayLimit = 10 * time.Minute

// graceSchedules is how many schedules' time a process may take beyond its budget.
// It has limits of its own, so this ends only one that can no longer apply them.
const graceSchedules = 8

func (b *Binary) input(test, subtests string) testjob.Input {
	input := testjob.Input{Package: b.Package, Test: test, Subtests: subtests}
	if b.race {
		input.Build = testjob.Race
	}
	return input
}

// A testProcess is the handler for one rewritten test.
type testProcess struct{ worker.Client }

func (b *Binary) handler(input testjob.Input, scheduleLimit time.Duration) driver.Handler {
	job, _ := json.Marshal(testjob.Job{Input: input, ScheduleLimit: scheduleLimit,
		BufferedTimers: b.bufferedTimers}) // it is plain data
	return &testProcess{worker.Client{
		Arguments: []string{b.path}, Folder: b.folder, Environment: []string{testjob.Variable + "=" + string(job)},
		RaceSettings: worker.RepeatRaces, Inputs: Inputs,
		Timeout: graceSchedules * min(scheduleLimit, math.MaxInt64/graceSchedules),
	}}
}

// Do takes a process that dies as its packages initialize for the test's doing, and not for lockstep's.
func (p *testProcess) Do(ctx context.Context, request driver.Request) (driver.Outcome, error) {
	outcome, err := p.Client.Do(ctx, request)
	if failure, ok := errors.AsType[worker.StartError](err); ok {
		if died, ok := errors.AsType[*worker.Death](failure.Cause); ok {
			return driver.Outcome{Verdict: search.Inconclusive, Reason: died.Error()}, nil
		}
	}
	return outcome, err
}

// Inputs is the casefile.NewInput for the cases of users' tests: Go tests, and calls of sim.Check.
func Inputs(suite string) (search.Input, error) {
	switch {
	case suite == testjob.Suite:
		return &testjob.Input{}, nil
	case suite != "" && casefile.NamesTest(suite):
		return &draws.Input{}, nil
	}
	return nil, fmt.Errorf("the case is of the suite %q, not of a Go test; use lockstep replay", suite)
}

// Open builds the test that a case from Inputs belongs to, and returns the handler that runs it.
// If options has patterns, the case's package must be among them. Call release when done.
func Open(
	ctx context.Context, options Options, saved *casefile.Case,
) (handler driver.Handler, release func(), err error) {
	input, rewritten := saved.Input.(*testjob.Input)
	if !rewritten {
		return openSim(ctx, options, saved)
	}
	options.Race = options.Race || input.Build == testjob.Race
	if len(options.Patterns) == 0 {
		options.Patterns = []string{input.Package}
	}
	builder, err := NewBuilder(ctx, options)
	if err != nil {
		return nil, nil, fmt.Errorf("the case is of %s, and opens only inside its module: %w", input, err)
	}
	binary, err := builder.buildTest(ctx, input)
	if err != nil {
		builder.Close()
		return nil, nil, err
	}
	return binary.handler(*input, replayLimit), builder.Close, nil
}

func (b *Builder) buildTest(ctx context.Context, input *testjob.Input) (*Binary, error) {
	if !slices.Contains(b.Packages(), input.Package) {
		return nil, fmt.Errorf("the case is of %s, which is not among the packages given", input.Package)
	}
	binary, err := b.Build(ctx, input.Package, func(test string) bool { return test == input.Test })
	if err == nil && len(binary.Tests) == 0 {
		err = fmt.Errorf("%s has no test %q", input.Package, input.Test)
	}
	return binary, err
}
