package native

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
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

var (
	listedSuite = regexp.MustCompile(`^(\S+\.)(\s+#.*)?$`)
	listedTest  = regexp.MustCompile(`^  (\S+)(\s+#.*)?$`)
)

// environment is the program's. Shards would leave most of them nothing to run, since each run is of one test.
func environment() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GTEST_TOTAL_SHARDS=") || strings.HasPrefix(entry, "GTEST_SHARD_INDEX=")
	})
}

// listTests returns those that a gtest program would run with its arguments.
func listTests(ctx context.Context, program string, arguments []string) (tests []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, program, append(slices.Clip(arguments), "--gtest_list_tests")...)
	command.Env = environment()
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

// testHeading begins the line that gtest prints before a test.
const testHeading = "[ RUN      ] "

func withoutGtestBanner(output string) string {
	if _, rest, found := strings.Cut(output, testHeading); found {
		_, output, _ = strings.Cut(rest, "\n")
	}
	return output
}

// failureHeading ends the first line of the report of a failed EXPECT or ASSERT.
const failureHeading = ": Failure\n"

// gtestFailure returns the first failure that gtest has reported in some output, if any.
func gtestFailure(output string) (found search.Violation, failed bool) {
	const mostLines = 12
	before, report, failed := strings.Cut(output, failureHeading)
	if !failed || !strings.Contains(before, testHeading) && !strings.Contains(before, "[----------] ") {
		return found, false
	}
	place := path.Base(before[strings.LastIndexByte(before, '\n')+1:])
	var lines []string
	for line := range strings.Lines(report) {
		isPastIt := strings.HasPrefix(line, "[  FAILED  ]") || strings.HasSuffix(line, failureHeading)
		if isPastIt || len(lines) == mostLines {
			break
		}
		lines = append(lines, line)
	}
	message := strings.TrimRight(strings.Join(lines, ""), "\n")
	if place == "unknown file" { // as for a mock, or an exception
		return violation("test", "failed", message), true
	}
	return violation("test", "failed at "+place, place+": "+message), true
}

var gtestSummary = regexp.MustCompile(`(?m)^\[==========\] (\d+) tests? from`)

// judgeByReport corrects the verdict on a test, from the end of what gtest printed.
// The program's own main may select other tests, or pay no heed to their result.
func (r *run) judgeByReport(result *search.Result) {
	last := r.lastPrinted()
	summary := gtestSummary.FindStringSubmatch(last)
	switch {
	case summary != nil && summary[1] != "0" && summary[1] != "1":
		result.Verdict, result.Reason = search.Inconclusive, "the program pays no heed to --gtest_filter"
	case result.Verdict != search.Held:
	case strings.Contains(last, " FAILED TEST"):
		result.Verdict, result.Violation = search.Violated, violation("test", "failed", "gtest says that it failed")
		if reported, failed := gtestFailure(r.printed(0, r.outputSize())); failed {
			result.Violation = reported
		}
	default:
		result.Skipped = strings.Contains(last, "[  SKIPPED ]") || summary != nil && summary[1] == "0"
	}
}
