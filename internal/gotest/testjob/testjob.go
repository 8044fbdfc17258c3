// Package testjob is what "lockstep test" tells a test binary as it starts. Each
// process serves one test, so that a crash or a stuck goroutine costs no other.
package testjob

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/gotest/fuzzing"
	"github.com/lockstep/lockstep/internal/gotest/handover"
	"github.com/lockstep/lockstep/internal/gotest/tape"
)

const (
	// Suite is the suite named in the case files of Go tests.
	Suite = "go-test"
	// Variable holds the path of the Job's file, in the test binary's environment.
	Variable = "LOCKSTEP_TEST_JOB"
	// RestoredVariable holds the variables to reset between runs, as FormatRanges writes them.
	// If it is empty, each run has a process of its own.
	RestoredVariable = "LOCKSTEP_RESTORED"
	// Race is the Build of a test that runs under the race detector.
	Race = "race"
	// Paced is the Clock that never outruns a real one. See search.Result.ClockRanAhead.
	Paced = "patient"
	// OnRuntime is the Engine of a case whose steps are those of Go's own runtime.
	OnRuntime = "runtime"
	// Ran is the goal that a run reaches if -run selects something in its test.
	Ran = "a selected test ran"
	// Parallel is the goal that a run reaches if its test calls t.Parallel.
	Parallel = "the test is parallel"
	// Began and then a property's name is the goal of a run in which that property ran.
	Began = "began "
	// Accepted is like Began, for a property that did not refuse its values.
	Accepted = "accepted "
	// Unseeded is the goal of a fuzz target's first run if it has no seeds.
	Unseeded = handover.Unseeded
	// FailedAfterChecks is the goal of a run that failed when all its properties had ended.
	FailedAfterChecks = "failed after its checks"
	// Random is the goal of an exhaustive search's run that has used something which the seed decides.
	Random = "used the seed"
	// Fine is the Steps of an exhaustive search with a bound on preemptions.
	Fine = "fine"
	// Coarse is the Steps of one with none, in which a write is followed by no step of its own.
	Coarse = "coarse"
	// On is the value of an Input's switches.
	On = "on"
	// WritesOutside is in the reason of a run that needs Job.MayWrite.
	WritesOutside = "changes a file outside its temporary folder"
)

// An Input names a test, and has the values that were generated for it.
type Input struct {
	Package string `json:"package"`
	Test    string `json:"test"`
	// Subtests, after a slash, is the test's -run.
	Subtests string `json:"subtests,omitempty"`
	// Omitted has a line for each subtest that is left out, because it is outside lockstep's control.
	Omitted string `json:"omitted,omitempty"`
	// Together has a line for each of the parallel tests of which a schedule picks some to run. Test is one of them.
	Together string `json:"together,omitempty"`
	// Flags has a line for each of go test's flags that the test gets, as in "short=true".
	Flags string `json:"flags,omitempty"`
	// Args are the test binary's own, as after go test's -args.
	Args  []string `json:"args,omitempty" shrink:"-"`
	Build string   `json:"build,omitempty"`
	// Tags are the build's, with commas between.
	Tags string `json:"tags,omitempty"`
	// Steps, if not empty, says that the schedule has every step, and no seed.
	Steps string `json:"steps,omitempty"`
	Clock string `json:"clock,omitempty"`
	// MaxDelay is how long a schedule may hold goroutines up while time passes, as in "2ms".
	MaxDelay string `json:"max_delay,omitempty"`
	// Leaks makes a violation of a goroutine left blocked for good, and SplitReads lets reads return less.
	Leaks      string `json:"leaks,omitempty"`
	SplitReads string `json:"split_reads,omitempty"`
	// Engine is empty in a case whose steps are those of imitations of Go's packages.
	Engine string `json:"engine,omitempty"`

	// Draws has what each of rapid's properties drew, by the name of its test.
	Draws map[string]tape.Tape `json:"draws,omitempty"`
	// Drawn has a digest of the values that each of those gave, to show whether they still do.
	Drawn map[string]string `json:"drawn,omitempty"`
	// Fuzz runs a fuzz target once, with the arguments Fuzzed, and not with each of its seeds.
	Fuzz   string            `json:"fuzz,omitempty"`
	Fuzzed fuzzing.Arguments `json:"arguments,omitempty" shrink:"-"`
	// Variation gives the values that are not written out, during a search.
	Variation Variation `json:"-"`
}

// TemporaryVariables name a test's temporary folder, on any system.
var TemporaryVariables = []string{"TMPDIR", "GOTMPDIR", "TMP", "TEMP"}

// LongestDelay is go test's own timeout.
const LongestDelay = 10 * time.Minute

// TestFlags are those that an Input may have. None names a file, since a case may come from anyone.
var TestFlags = []string{"short", "skip", "parallel", "v", "failfast", "count", "fullpath"}

// Validate implements search.Input.
func (i *Input) Validate() error {
	switch {
	case i.Package == "" || i.Package[0] == '-':
		return errors.New(`"package" must be an import path`)
	case i.Test == "":
		return errors.New(`"test" must name a test`)
	case i.Build != "" && i.Build != Race:
		return fmt.Errorf(`"build" must be %q or absent, not %q`, Race, i.Build)
	case i.Clock != "" && i.Clock != Paced:
		return fmt.Errorf(`"clock" must be %q or absent, not %q`, Paced, i.Clock)
	case i.Engine != "" && i.Engine != OnRuntime:
		return fmt.Errorf(`"engine" must be %q or absent, not %q`, OnRuntime, i.Engine)
	}
	if err := cmp.Or(i.validateSwitches(), i.validateCommand()); err != nil {
		return err
	}
	delay, err := time.ParseDuration(i.MaxDelay)
	if i.MaxDelay != "" && (err != nil || delay < 0 || delay > LongestDelay) {
		return fmt.Errorf(`"max_delay" must be a duration from 0s to %v, not %q`, LongestDelay, i.MaxDelay)
	}
	_, err = ParsePattern(i.Subtests)
	return err
}

func (i *Input) validateCommand() error {
	for _, flag := range lines(i.Flags) {
		if name, _, _ := strings.Cut(flag, "="); !slices.Contains(TestFlags, name) {
			return fmt.Errorf(`"flags" may have only %s, not %q`, strings.Join(TestFlags, ", "), name)
		}
	}
	if err := CheckArgs(i.Args); err != nil {
		return fmt.Errorf(`"args" %w`, err)
	}
	if i.Steps != "" && i.Steps != Fine && i.Steps != Coarse {
		return fmt.Errorf(`"steps" must be %q, %q or absent, not %q`, Fine, Coarse, i.Steps)
	}
	return nil
}

// CheckArgs refuses what TestFlags leaves out.
func CheckArgs(arguments []string) error {
	for _, argument := range arguments {
		if strings.HasPrefix(argument, "-test.") || strings.HasPrefix(argument, "--test.") {
			return fmt.Errorf("may have no flag of package testing, such as %q", argument)
		}
	}
	return nil
}

func (i *Input) validateSwitches() error {
	for _, value := range []string{i.Leaks, i.SplitReads, i.Fuzz} {
		if value != "" && value != On {
			return fmt.Errorf(`"leaks", "split_reads" and "fuzz" must be %q or absent`, On)
		}
	}
	if i.Fuzzed != nil && i.Fuzz == "" {
		return fmt.Errorf(`"arguments" needs "fuzz": %q`, On)
	}
	return i.Fuzzed.Validate()
}

func (i *Input) String() string { return i.Test + " in " + i.Package }

// IsOfSameTest compares only the tests' names and packages.
func (i *Input) IsOfSameTest(other Input) bool {
	return i.Package == other.Package && i.Test == other.Test
}

// Tests lists those that a run may have.
func (i *Input) Tests() []string { return lines(cmp.Or(i.Together, i.Test)) }

// Delay is MaxDelay.
func (i *Input) Delay() time.Duration {
	delay, _ := time.ParseDuration(i.MaxDelay) // none is 0
	return delay
}

// OmittedSubtests lists Omitted.
func (i *Input) OmittedSubtests() []string { return lines(i.Omitted) }

// Arguments are the test binary's, with more flags of package testing.
func (i *Input) Arguments(more ...string) []string {
	arguments := []string{"-test.paniconexit0"}
	for _, flag := range lines(i.Flags) {
		arguments = append(arguments, "-test."+flag)
	}
	return slices.Concat(arguments, more, i.Args)
}

func lines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}

// A Layout is what a test binary is told of itself.
type Layout struct {
	// Packages gives the roles of the standard library.
	Packages []handover.Package
	// Command starts the binary.
	Command []string
	// Folder has the source of the package under test.
	Folder string
}

// A Job is what a process must know before its first request.
type Job struct {
	Input Input
	Layout
	// ScheduleLimit is how long one schedule may take, in real time.
	ScheduleLimit time.Duration
	// Temporary is the process's own folder, which is emptied between runs.
	Temporary string
	// MayWrite allows changes to other files. Only one process at a time should have it.
	MayWrite bool
	// Reopened says that the input is a saved case's, which must not pass because its subtests are gone.
	Reopened bool
	// Covered, if not empty, is the file to which the number of each block of statements that runs is added.
	Covered string
	// Debugged, if not empty, is a case file. The process replays that, with no watchdog, and serves no requests.
	Debugged string
}

// FormatRanges is for RestoredVariable. The ranges cannot be part of the Job, since
// the snapshot has to come before anything is decoded: decoding fills caches.
func FormatRanges(ranges []handover.Range) string {
	var text []byte
	for _, each := range ranges {
		text = fmt.Appendf(text, "%x %x ", each.Offset, each.Size)
	}
	return string(text)
}

// ParseRanges is the inverse of FormatRanges.
func ParseRanges(text string) []handover.Range {
	var ranges []handover.Range
	for pair := range slices.Chunk(strings.Fields(text), 2) {
		offset, _ := strconv.ParseUint(pair[0], 16, 64) // lockstep itself wrote them
		size, _ := strconv.ParseUint(pair[1], 16, 64)
		ranges = append(ranges, handover.Range{Offset: uintptr(offset), Size: uintptr(size)})
	}
	return ranges
}
