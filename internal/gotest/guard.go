package gotest

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/gotest/testjob"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
	"github.com/lockstep/lockstep/internal/worker"
)

// A failure that every schedule shows is no matter of scheduling. If plain go test does not show it too,
// the test has met something in which lockstep's world differs from the real one.

const (
	// surveyed schedules, at most and within surveyTime, stand for all.
	surveyed   = 300
	surveyTime = 2 * time.Second
	// A test that is flaky under go test is not to be cleared by one pass, so it gets plainRuns within surveyTime.
	plainRuns = 5
	// A plain run that outlasts its limit has not passed. One that is expected to hang gets little.
	plainLimit, plainHangLimit = time.Minute, 5 * time.Second
)

// isFalseAlarm reports whether a failure is on every schedule tried, though the test passes under plain go test.
func (p testProcess) isFalseAlarm(ctx context.Context, failed *casefile.Case) (bool, error) {
	if failed.Violation.IsRace() || failed.Violation.IsLeak() { // go test would see neither
		return false, nil
	}
	request := driver.Request{Action: driver.Survey, Case: failed, Budget: surveyTime, Schedules: surveyed}
	survey, err := p.Do(ctx, request)
	if err != nil || survey.Verdict != search.Violated {
		return false, err
	}
	limit := plainLimit
	if failed.Violation.Invariant == "live" {
		limit = plainHangLimit
	}
	if _, err := p.plainFile(ctx); err != nil {
		return false, err
	}
	began := time.Now()
	for run := 0; run == 0 || run < plainRuns && time.Since(began) < surveyTime; run++ {
		if passed, err := p.passesPlainly(ctx, failed.Input.(*testjob.Input), limit); !passed {
			return false, err
		}
	}
	return true, nil
}

// beyondLoopback matches the reasons for which the patch ends a run that would use the real network.
var beyondLoopback = regexp.MustCompile(`beyond loopback|name server|opens a (raw )?socket|has not listened`)

// passesPlainly also runs the subtests that were left out, since that may be what made the test fail.
// It leaves out only those that would use the real network.
func (p testProcess) passesPlainly(ctx context.Context, input *testjob.Input, limit time.Duration) (bool, error) {
	temporary, err := os.MkdirTemp(p.folder, "")
	if err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	flags := []string{input.RunFlag("^(" + strings.Join(input.Tests(), "|") + ")$")}
	if p.builder.usesRapid(p.path) {
		flags = append(flags, "-rapid.nofailfile")
	}
	if len(p.dialling) > 0 {
		flags = append(flags, input.SkipFlag(p.dialling))
	}
	arguments := slices.Concat(p.builder.flags.exec, []string{p.plain.file}, input.Arguments(flags...))
	command := exec.CommandContext(ctx, arguments[0], arguments[1:]...)
	command.Dir = p.layout.Folder
	command.Env = append(command.Environ(), temporarySettings(temporary)...)
	return worker.Run(command) == nil, nil
}
