package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/campaign"
	"github.com/lockstep/lockstep/internal/gotest"
)

// stressGoFlags are those of go test's that mean something in a campaign. GOFLAGS can give the other build flags.
var stressGoFlags = slices.DeleteFunc(slices.Clone(gotest.GoFlags), func(flag gotest.GoFlag) bool {
	return !slices.Contains([]string{"short", "skip", "count", "tags"}, flag.Name)
})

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
		return nil, unlessInterrupted(ctx, errors.Join(whyNoProgram(patterns[0]), err))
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
	f.options.Tests = campaign.Packages{Search: &tests.search, Plan: plan}
	f.options.Commit = campaign.CommitIn(tests.options.Folder)
	return builder.Close, nil
}
