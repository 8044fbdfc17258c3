package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/campaign"
	"github.com/lockstep/lockstep/internal/gotest"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/properties"
)

// stressGoFlags are those of go test's that mean something in a campaign. GOFLAGS can give the other build flags.
var stressGoFlags = slices.DeleteFunc(slices.Clone(gotest.GoFlags), func(flag gotest.GoFlag) bool {
	return !slices.Contains([]string{"short", "skip", "count", "tags"}, flag.Name)
})

// namesPackages reports whether the arguments are patterns of packages, and not the names of suites.
func namesPackages(command *cobra.Command, names []string) (bool, error) {
	isSuite := func(name string) bool {
		return slices.ContainsFunc(properties.Suites(), func(each suite.Suite) bool { return each.Name == name })
	}
	patterns := slices.DeleteFunc(slices.Clone(names), isSuite)
	misplaced := strings.Fields("run fuzz race leaks max-delay split-reads allow-inconclusive short skip count tags")
	kind := "lockstep's own suites"
	if len(patterns) > 0 {
		misplaced, kind = []string{"case-timeout", "fault", "inherit"}, "packages"
	}
	if len(patterns) > 0 && len(patterns) < len(names) {
		_, unknown := selectSuites(names)
		return false, fmt.Errorf("%w\nA campaign is of suites or of packages, not of both", unknown)
	}
	for _, name := range misplaced {
		if command.Flags().Changed(name) {
			return false, fmt.Errorf("a campaign of %s does not take --%s", kind, name)
		}
	}
	return len(patterns) > 0, nil
}

// buildPackages completes the options of a campaign over users' tests.
func (f *stressFlags) buildPackages(ctx context.Context, patterns []string) (release func(), err error) {
	tests := &f.tests
	if err := tests.resolve(patterns); err != nil {
		return nil, err
	}
	tests.options.Progress, tests.options.Notice = showProgress, showNotice
	builder, err := gotest.NewBuilder(ctx, tests.options)
	if err != nil {
		if _, unknown := selectSuites(patterns); !strings.ContainsAny(strings.Join(patterns, ""), "./") {
			err = errors.Join(unknown, err) // it may be a misspelt suite
		}
		return nil, unlessInterrupted(ctx, err)
	}
	tests.search.Workers = f.options.Workers
	plan, err := tests.search.Plan(ctx, builder)
	if err == nil && len(plan.Tests) == 0 {
		err = fmt.Errorf("no tests in %s are selected", strings.Join(patterns, " "))
	}
	if err != nil {
		builder.Close()
		return nil, unlessInterrupted(ctx, err)
	}
	f.options.Packages = &campaign.Packages{
		Search: &tests.search, Plan: plan, AllowInconclusive: tests.allowInconclusive,
	}
	f.options.Commit = campaign.CommitIn(tests.options.Folder)
	return builder.Close, nil
}
