package instrument

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/casefile"
	"github.com/lockstep/lockstep/internal/explorer/explain"
	"github.com/lockstep/lockstep/internal/explorer/testjob"
)

// graceSchedules is how many schedules' time a process may take beyond its budget.
// It has limits of its own, so this ends only one that can no longer apply them.
const graceSchedules = 8

// replayLimit is generous because tracing is slow, and the schedule has ended before.
const replayLimit = 10 * time.Minute

// A Report is what exploring or replaying one test came to.
type Report struct {
	testjob.Input
	testjob.Outcome
	// Case is set if exploring found a violation.
	Case *casefile.Case
}

// LoadCase reads a case that exploring a Go test saved.
func LoadCase(path string) (*casefile.Case, *testjob.Input, error) {
	input := &testjob.Input{}
	saved, err := casefile.Load(path, func(suite string) (explorer.Input, error) {
		if suite != testjob.Suite {
			return nil, fmt.Errorf("the case is of the suite %q, not of a Go test; use lockstep replay", suite)
		}
		return input, nil
	})
	return saved, input, err
}

func (b *Binary) input(test, subtests string) testjob.Input {
	input := testjob.Input{Package: b.Package, Test: test, Subtests: subtests}
	if b.race {
		input.Build = testjob.Race
	}
	return input
}

// explore searches one test's schedules. A violation is reported only once it
// has replayed in a fresh process, so earlier schedules had no part in it.
func (b *Binary) explore(ctx context.Context, job testjob.Job) (report Report, err error) {
	if report.Input = job.Input; ctx.Err() != nil {
		report.Outcome = testjob.Outcome{Verdict: explorer.Inconclusive, Detail: "interrupted"}
		return report, nil
	}
	job.CaseFile = b.path + "-" + rand.Text() + ".json"
	report.Outcome, err = b.run(ctx, job)
	if err != nil || report.Verdict != explorer.Violated {
		return report, err
	}
	found, input, err := LoadCase(job.CaseFile)
	if err != nil {
		return report, err
	}
	replayed, err := b.Replay(context.WithoutCancel(ctx), *input, job.CaseFile)
	if replayed.Verdict == explorer.Violated {
		report.Case, report.Detail = found, replayed.Detail
	} else {
		message, _, _ := strings.Cut(found.Violation.Message, "\n")
		report.Verdict = explorer.Inconclusive
		report.Detail = "it behaves differently on the same schedule, and this failure did not recur in a fresh process: " + message
	}
	return report, err
}

// Replay runs a saved case step for step.
func (b *Binary) Replay(ctx context.Context, input testjob.Input, caseFile string) (Report, error) {
	caseFile, err := filepath.Abs(caseFile)
	if err != nil {
		return Report{}, err
	}
	outcome, err := b.run(ctx, testjob.Job{Input: input, Replay: true, CaseFile: caseFile, ScheduleLimit: replayLimit})
	return Report{Input: input, Outcome: outcome}, err
}

// run does a job in a new process. When ctx ends, that is asked to wind up.
func (b *Binary) run(ctx context.Context, job testjob.Job) (outcome testjob.Outcome, err error) {
	scratch := b.path + "-" + rand.Text()
	job.OutcomeFile, job.RaceLog, job.BufferedTimers = scratch+".json", scratch+".race", b.bufferedTimers
	encoded, err := json.Marshal(job)
	if err != nil {
		return outcome, err
	}
	deadline := time.Now().Add(job.Budget)
	for range graceSchedules { // a product could overflow
		deadline = deadline.Add(job.ScheduleLimit)
	}
	limit, cancel := context.WithDeadline(context.WithoutCancel(ctx), deadline)
	defer cancel()
	var crash crashLog
	command := exec.CommandContext(limit, b.path)
	command.Dir, command.Stderr, command.WaitDelay = b.folder, &crash, time.Second
	command.Env = append(command.Environ(), testjob.Variable+"="+string(encoded),
		// Shrinking needs to see one race many times.
		"GORACE=suppress_equal_stacks=0 suppress_equal_addresses=0 atexit_sleep_ms=0 log_path="+`"`+job.RaceLog+`"`)
	lifeline, err := command.StdinPipe()
	if err != nil {
		return outcome, err
	}
	if err := command.Start(); err != nil {
		return outcome, err
	}
	defer context.AfterFunc(ctx, func() { _ = lifeline.Close() })() // it may be closed already
	ended := command.Wait()
	data, err := os.ReadFile(job.OutcomeFile)
	if err != nil {
		return testjob.Outcome{Verdict: explorer.Inconclusive, Detail: fmt.Sprintf("the test's process died (%v)%s", ended, crash.cause(b.goRoot))}, nil
	}
	if err = json.Unmarshal(data, &outcome); outcome.Aborted {
		outcome.Detail += crash.lastLines()
	}
	return outcome, err
}

// A crashLog keeps the end of a process's standard error, where a test may
// write without limit.
type crashLog struct{ text []byte }

const crashLogBytes = 1 << 20

func (c *crashLog) Write(text []byte) (int, error) {
	if c.text = append(c.text, text...); len(c.text) > 2*crashLogBytes {
		c.text = append(c.text[:0], c.text[len(c.text)-crashLogBytes:]...)
	}
	return len(text), nil
}

// shownLines is enough for a leak detector's report of one goroutine.
const shownLines = 10

func (c *crashLog) lastLines() string {
	lines := strings.FieldsFunc(strings.ReplaceAll(string(c.text), "\t", "  "), func(r rune) bool { return r == '\n' })
	var text strings.Builder
	for _, line := range lines[max(0, len(lines)-shownLines):] {
		fmt.Fprintf(&text, "  stderr: %s\n", explain.Printable(line))
	}
	return text.String()
}

var (
	crashLine  = regexp.MustCompile(`(?m)^(panic|fatal error): .*`)
	crashFrame = regexp.MustCompile(`(?m)^\t(.*\.go:\d+)`)
)

func (c *crashLog) cause(goRoot string) string {
	text := strings.TrimSpace(string(c.text))
	if at := crashLine.FindStringIndex(text); at != nil {
		cause := ": " + text[at[0]:at[1]]
		for _, frame := range crashFrame.FindAllStringSubmatch(text[at[1]:], 100) {
			if !strings.HasPrefix(frame[1], filepath.ToSlash(goRoot)) && !strings.Contains(frame[1], "/explorer/") {
				return cause + ", at " + filepath.Base(frame[1])
			}
		}
		return cause
	}
	if text == "" {
		return ""
	}
	return ": " + text[strings.LastIndexByte(text, '\n')+1:]
}
