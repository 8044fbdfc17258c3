package gotest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/atomicfile"
	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/gotest/handover"
	"github.com/lockstep/lockstep/internal/gotest/testjob"
	"github.com/lockstep/lockstep/internal/search/casefile"
	"github.com/lockstep/lockstep/internal/search/explain"
)

// A debugBuild says how a binary is to be built for a debugger.
type debugBuild uint8

const (
	notForDebugging debugBuild = iota
	// unoptimized shows every variable, but may put objects elsewhere, and so have other steps.
	unoptimized
	optimized
)

// Debug leaves in a folder a binary that runs exactly a case's schedule, and returns the command
// that starts it under Delve. The binary is unoptimized unless the case would then not fail.
func Debug(ctx context.Context, options Options, saved *casefile.Case, folder string) (command string, err error) {
	if _, isGoTest := saved.Input.(*testjob.Input); !isGoTest || NeedsRenewal(saved) {
		return "", errors.New("--debug needs a case that this release's lockstep test has saved")
	}
	if folder, err = filepath.Abs(folder); err != nil {
		return "", err
	}
	for _, options.debug = range []debugBuild{unoptimized, optimized} {
		handler, release, err := Open(ctx, options, saved)
		if err != nil {
			return "", err
		}
		defer release()
		replayed, err := handler.Do(ctx, driver.Request{Action: driver.Replay, Case: saved})
		if err != nil {
			return "", err
		}
		isExact := replayed.Failed != nil && slices.Equal(replayed.Failed.Schedule, saved.Schedule)
		if isExact || options.debug == optimized {
			return handler.(testProcess).leaveForDebugger(saved, folder)
		}
	}
	return "", nil
}

func (p testProcess) leaveForDebugger(saved *casefile.Case, folder string) (command string, err error) {
	in := func(name string) string { return filepath.Join(folder, name) }
	job := testjob.Job{
		Input: *saved.Input.(*testjob.Input), Layout: p.layout, Temporary: in("tmp"), MayWrite: true,
		Debugged: in("case"), // with no extension, so that no folder of cases has it twice
	}
	jobText, _ := json.Marshal(job) // it is plain data
	caseText, caseErr := saved.Encode()
	binary, binaryErr := os.ReadFile(p.layout.Command[len(p.layout.Command)-1])
	_, kept, _ := strings.Cut(p.settings[0], "=")
	err = errors.Join(caseErr, binaryErr, os.RemoveAll(job.Temporary), os.MkdirAll(job.Temporary, 0o777))
	if err != nil {
		return "", err
	}
	err = errors.Join(atomicfile.Write(in("job"), jobText), atomicfile.Write(in("case"), caseText),
		atomicfile.Write(in("kept"), []byte(kept)), atomicfile.Write(in("test.exe"), binary),
		os.Chmod(in("test.exe"), 0o755))
	return fmt.Sprintf(`%s="$(cat %s)" %s=%s dlv exec --wd %s %s`,
		handover.KeptVariable, explain.ShellWord(in("kept")), testjob.Variable, explain.ShellWord(in("job")),
		explain.ShellWord(p.layout.Folder), explain.ShellWord(in("test.exe"))), err
}
