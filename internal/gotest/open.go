package gotest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/draws"
	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/gotest/testjob"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
)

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
	input, isGoTest := saved.Input.(*testjob.Input)
	if !isGoTest {
		return openSim(ctx, options, saved)
	}
	options.Race = options.Race || input.Build == testjob.Race
	if input.Tags != "" {
		options.Flags = append(slices.Clip(options.Flags), "-tags="+input.Tags)
	}
	if len(options.Patterns) == 0 {
		options.Patterns = []string{input.Package}
	}
	builder, err := NewBuilder(ctx, options)
	if errors.As(err, new(packageError)) {
		err = fmt.Errorf("the case is of %s, and opens only inside its module: %w", input, err)
	}
	if err != nil {
		return nil, nil, err
	}
	binary, err := builder.buildTest(ctx, input)
	if err != nil {
		builder.Close()
		return nil, nil, err
	}
	return binary.reopened(), builder.Close, nil
}

func (b *Builder) buildTest(ctx context.Context, input *testjob.Input) (*Binary, error) {
	if !slices.Contains(b.Packages(), input.Package) {
		return nil, fmt.Errorf("the case is of %s, which is not among the packages given", input.Package)
	}
	binary, err := b.Build(ctx, input.Package, input.Fuzz != "")
	if err != nil {
		return nil, err
	}
	return binary, b.requireTest(input)
}

// A missingTest is the error for a case whose test is gone.
type missingTest struct{ error }

// IsMissingTest reports whether Open has failed because the case's package no longer has its test.
func IsMissingTest(err error) bool { return errors.As(err, new(missingTest)) }

func (b *Builder) requireTest(input *testjob.Input) error {
	tests, err := b.Tests(input.Package)
	if err == nil && !slices.Contains(tests, input.Test) {
		return missingTest{fmt.Errorf("%s has no test %q", input.Package, input.Test)}
	}
	return err
}
