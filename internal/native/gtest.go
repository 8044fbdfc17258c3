package native

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/worker"
)

// gtestMark is in the name of a function that every gtest program calls.
const gtestMark = "_ZN7testing8UnitTest3RunEv"

// gtestFailure is the report of a failed EXPECT or ASSERT, up to the end of its test or the next such report.
var gtestFailure = regexp.MustCompile(`(?m)^(.+): Failure\n((?:.*\n)*?)(?:\[  FAILED  \]|.+: Failure\n|\z)`)

// gtestSkip is what gtest prints if the one test was skipped, or there was none.
var gtestSkip = regexp.MustCompile(`(?m)^\[  SKIPPED \]|^\[==========\] 0 tests from`)

var (
	listedSuite = regexp.MustCompile(`^([\w/]+\.)(\s+#.*)?$`)
	listedTest  = regexp.MustCompile(`^  ([\w/]+)(\s+#.*)?$`)
)

// listTests returns those that a gtest program would run with its arguments.
func listTests(ctx context.Context, program string, arguments []string) (tests []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, program, append(slices.Clip(arguments), "--gtest_list_tests")...)
	listing, err := worker.Output(command)
	if err != nil {
		return nil, fmt.Errorf("%s cannot list its tests: %w", program, err)
	}
	runsDisabled, suite := slices.Contains(arguments, "--gtest_also_run_disabled_tests"), ""
	for line := range strings.SplitSeq(string(listing), "\n") {
		if found := listedSuite.FindStringSubmatch(line); found != nil {
			suite = found[1]
		} else if found := listedTest.FindStringSubmatch(line); found != nil && suite != "" {
			if name := suite + found[1]; runsDisabled || !isDisabled.MatchString(name) {
				tests = append(tests, name)
			}
		}
	}
	return tests, nil
}

var isDisabled = regexp.MustCompile(`(^|[./])DISABLED_`)

// commandLine returns the arguments that run the input. gtest's flags outweigh its environment, and earlier flags.
func (i *Input) commandLine() []string {
	if i.Test == "" {
		return i.Arguments
	}
	return append(slices.Clip(i.Arguments),
		"--gtest_filter="+i.Test, "--gtest_color=no", "--gtest_repeat=1", "--gtest_output=", "--gtest_brief=0")
}

// placeOfReport reads the first line of a failure's report.
func placeOfReport(heading string) []search.Frame {
	file, number, _ := strings.Cut(strings.TrimSuffix(heading, ": Failure"), ":")
	line, err := strconv.Atoi(number)
	if err != nil {
		return nil
	}
	return []search.Frame{{File: file, Line: line}}
}
