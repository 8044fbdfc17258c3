package gotest

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/gotest/testjob"
	"github.com/lockstep/lockstep/internal/search/explain"
)

// A Plan is the tests that a search has selected, built. It lasts until its builder is closed.
type Plan struct {
	// Tests are those to explore. A caller may leave some out.
	Tests []testjob.Input
	// Kept has the cases of those tests that their packages keep, and of any that would be selected but are gone.
	Kept []Saved

	builder  *Builder
	binaries map[string]*Binary
}

// Plan builds every package.
func (s *Search) Plan(ctx context.Context, builder *Builder) (*Plan, error) {
	pattern, err := testjob.ParsePattern(cmp.Or(s.Run, builder.flags.run))
	if err != nil {
		return nil, fmt.Errorf("-run: %w", err)
	}
	plan := &Plan{builder: builder, binaries: map[string]*Binary{}}
	for _, path := range builder.Packages() {
		if err := s.planPackage(ctx, plan, path, pattern); err != nil {
			return nil, err
		}
	}
	if s.Fuzz != nil && !slices.ContainsFunc(plan.Tests, func(test testjob.Input) bool { return test.Fuzz != "" }) {
		return nil, fmt.Errorf("no fuzz target matches -fuzz %s", explain.ShellWord(s.Fuzz.String()))
	}
	return plan, nil
}

func (s *Search) planPackage(ctx context.Context, plan *Plan, path string, pattern testjob.Pattern) error {
	builder := plan.builder
	tests, err := builder.Tests(path)
	if err != nil {
		return err
	}
	kept, err := builder.keptCases(path)
	if err != nil {
		return err
	}
	// Even a package with no selected test has to compile.
	binary, err := builder.Build(ctx, path, slices.ContainsFunc(tests, s.fuzzes))
	if err != nil {
		return err
	}
	plan.binaries[path] = binary
	for _, test := range tests {
		subtests, selected := pattern.Select(test)
		input := s.withRules(binary.input(test, subtests))
		if s.fuzzes(test) {
			input.Fuzz, input.Subtests, selected = testjob.On, "", true
		}
		if selected {
			plan.Tests = append(plan.Tests, input)
		}
	}
	skip, _ := testjob.ParsePattern(builder.flags.skip) // it has been checked
	for _, each := range kept {
		test := each.Input.(*testjob.Input).Test
		_, selected := pattern.Select(test)
		onlySubtests, skipped := skip.Select(test)
		if (selected || s.fuzzes(test)) && (builder.flags.skip == "" || !skipped || onlySubtests != "") {
			plan.Kept = append(plan.Kept, each)
		}
	}
	return nil
}

func (s *Search) fuzzes(test string) bool {
	return s.Fuzz != nil && strings.HasPrefix(test, "Fuzz") && s.Fuzz.MatchString(test)
}

func (s *Search) withRules(input testjob.Input) testjob.Input {
	if s.MaxDelay > 0 {
		input.MaxDelay = s.MaxDelay.String()
	}
	if s.Leaks {
		input.Leaks = testjob.On
	}
	if s.SplitReads {
		input.SplitReads = testjob.On
	}
	return input
}

// Executables lists the plan's binaries, in the order of their packages.
func (p *Plan) Executables() (files []string) {
	for _, path := range p.builder.Packages() {
		command := p.binaries[path].layout.Command
		files = append(files, command[len(command)-1])
	}
	return files
}

// List gives the tests of a package that -list matches.
func (b *Builder) List(path string) ([]string, error) {
	tests, err := b.Tests(path)
	listed := regexp.MustCompile(b.flags.List) // it has been checked
	return slices.DeleteFunc(tests, func(test string) bool { return !listed.MatchString(test) }), err
}
