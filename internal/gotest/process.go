package gotest

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/gotest/execute"
	"github.com/lockstep/lockstep/internal/gotest/naming"
	"github.com/lockstep/lockstep/internal/gotest/patch"
	"github.com/lockstep/lockstep/internal/gotest/testjob"
	"github.com/lockstep/lockstep/internal/worker"
)

// replayLimit bounds a schedule that has ended before. It is generous because tracing is slow.
const replayLimit = 10 * time.Minute

// graceSchedules is how many schedules' time a process may take beyond its budget.
// It has limits of its own, so this ends only one that can no longer apply them.
const graceSchedules = 8

// The race detector drops a report if it has reused the memory that held the earlier access's stack. A goroutine
// that has filled its own history takes such memory from those that have ended. The executor is such a goroutine,
// and does far more in a traced replay than in a search. So it is compiled without the detector, and histories
// are long.
const (
	raceSettings      = worker.RepeatRaces + " history_size=16"
	executorUnwatched = "-gcflags=" + patch.Carried + "=-race=false"
)

func (b *Binary) input(test, subtests string) testjob.Input {
	input := testjob.Input{
		Package: b.path, Test: test, Subtests: subtests,
		Args: b.builder.options.Args, Tags: strings.Join(strings.Fields(b.builder.flags.tags), ","),
		Flags: strings.Join(b.builder.flags.test, "\n"), Engine: testjob.OnRuntime,
	}
	if b.builder.options.Race {
		input.Build = testjob.Race
	}
	return input
}

// A testProcess is the handler that serves each request with a fresh process of a test binary.
type testProcess struct {
	*Binary
	scheduleLimit time.Duration
	// mayWrite and reopened are a testjob.Job's.
	mayWrite, reopened bool
	// dialling lists the subtests that were left out because they use the network beyond loopback.
	dialling []string
}

// Do implements driver.Handler.
func (p testProcess) Do(ctx context.Context, request driver.Request) (driver.Outcome, error) {
	folder, err := os.MkdirTemp(p.folder, "")
	if err != nil {
		return driver.Outcome{}, err
	}
	defer os.Remove(folder) //nolint:errcheck // closing the builder tries again
	defer execute.EmptyFolder(folder)
	job := testjob.Job{
		Input: *request.Case.Input.(*testjob.Input), Layout: p.layout, ScheduleLimit: p.scheduleLimit,
		Temporary: filepath.Join(folder, "tmp"), MayWrite: p.mayWrite, Reopened: p.reopened,
		Covered: p.builder.coveredFile(p.path),
	}
	text, _ := json.Marshal(job) // it is plain data
	file := filepath.Join(folder, "job.json")
	if err := errors.Join(os.WriteFile(file, text, 0o600), os.Mkdir(job.Temporary, 0o700)); err != nil {
		return driver.Outcome{}, err
	}
	client := worker.Client{
		Arguments: p.layout.Command, Folder: p.layout.Folder, RaceSettings: raceSettings, Inputs: Inputs,
		Timeout: graceSchedules * min(p.scheduleLimit, math.MaxInt64/graceSchedules),
		Environment: slices.Concat(p.settings, temporarySettings(job.Temporary),
			[]string{testjob.Variable + "=" + file}),
	}
	outcome, err := client.Do(ctx, request)
	if outcome.Trace != nil {
		naming.Rewrite(outcome.Trace, p.isDependency)
	}
	return outcome, err
}

// isDependency is false of the files of the package under test, even in the module cache.
func (b *Binary) isDependency(file string) bool {
	isElsewhere := b.builder.toolchain.inModuleCache(file) || strings.Contains(file, "/vendor/")
	return isElsewhere && filepath.Dir(file) != b.layout.Folder
}

// reopened is the process for a saved case.
func (b *Binary) reopened() testProcess {
	return testProcess{Binary: b, scheduleLimit: replayLimit, mayWrite: true, reopened: true}
}

func temporarySettings(folder string) (settings []string) {
	for _, name := range testjob.TemporaryVariables {
		settings = append(settings, name+"="+folder)
	}
	return settings
}
