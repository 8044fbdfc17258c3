// Package testmain runs in place of a test binary's main. It joins the patched runtime to the executor.
package testmain

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"internal/lockstep/driver"
	"internal/lockstep/gotest/execute"
	"internal/lockstep/gotest/handover"
	"internal/lockstep/gotest/testjob"
	"internal/lockstep/worker"
)

func init() { runtime.LockstepServe(serve) }

func serve() {
	restored := testjob.ParseRanges(os.Getenv(testjob.RestoredVariable))
	// The worker is using the standard files while they would be put back.
	runtime.LockstepSnapshot(restored, unsafe.Pointer(os.Stdin), unsafe.Pointer(os.Stdout), unsafe.Pointer(os.Stderr))
	job := new(testjob.Job)
	text, err := os.ReadFile(os.Getenv(testjob.Variable))
	if err == nil {
		err = json.Unmarshal(text, job)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "this test binary runs only under lockstep test:", err)
		os.Exit(2)
	}
	environment, oneRun := os.Environ(), os.Getenv(execute.OneRunVariable) != ""
	ours := []string{testjob.Variable, testjob.RestoredVariable, handover.KeptVariable, execute.OneRunVariable}
	for _, name := range ours {
		os.Unsetenv(name)
	}
	runtime.GOMAXPROCS(1)
	target := &execute.Target{Input: job.Input, Reopened: job.Reopened, Covered: execute.CoverageTo(job.Covered)}
	switch {
	case job.Debugged != "":
		for _, name := range testjob.TemporaryVariables {
			os.Setenv(name, job.Temporary)
		}
		target.Machine = newMachine(job, nil)
		os.Exit(target.Debug(job.Debugged, os.Stdout))
	case oneRun:
		server := &execute.Server{Calls: bufio.NewReader(os.Stdin), Answers: os.Stdout}
		server.Machine = newMachine(job, server.Abandon)
		server.Serve()
		os.Exit(0)
	case len(restored) == 0:
		target.Machine = &execute.Remote{Job: job, Environment: environment}
	default:
		target.Machine = newMachine(job, func(what string) { worker.Abandon(target.Abandon(what)) })
	}
	served := &driver.Driver{Name: testjob.Suite, Target: target}
	worker.Serve(func(worker.Request) (*driver.Driver, error) { return served, nil })
}
