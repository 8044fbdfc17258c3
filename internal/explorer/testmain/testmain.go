// Package testmain drives a rewritten test binary. Every rewritten package
// imports it, so it is initialized before any of them.
package testmain

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/atomicfile"
	"github.com/lockstep/lockstep/internal/explorer/hook"
	"github.com/lockstep/lockstep/internal/explorer/standin"
	"github.com/lockstep/lockstep/internal/explorer/testjob"
)

var (
	job testjob.Job
	// endStartup takes the main goroutine back from the explorer.
	endStartup func()
)

func init() {
	if err := json.Unmarshal([]byte(os.Getenv(testjob.Variable)), &job); err != nil {
		fmt.Fprintln(os.Stderr, "this test binary runs only under lockstep test:", err)
		os.Exit(2)
	}
	signal.Ignore(os.Interrupt, syscall.SIGTERM) // they are the parent's to handle
	endStartup = controlStartup()
}

// controlStartup makes the main goroutine the first thread of a run, for as long
// as Go itself initializes packages. What that builds is never used, since each
// run initializes them again, but it cannot be skipped: only an initializer
// gives some variables their types. This way its goroutines end with it.
func controlStartup() (end func()) {
	lent, returned, ended := make(chan hook.Thread), make(chan struct{}), make(chan struct{})
	go func() {
		var runner explorer.Runner
		config := rules
		config.Channels = true // a coroutine could not be lent
		result := runner.Run(config, &explorer.Replay{}, func(env *explorer.Env) {
			standin.Begin(env, standin.Settings{
				BufferedTimers: job.BufferedTimers, GiveUp: abandon, Abandon: abandon,
				Exit: func(code int, _ string) {
					abandon(fmt.Sprintf("a package exits with status %d as it initializes", code))
				},
			})
			standin.InDependency(true)
			lent <- hook.Current()
			<-returned
		})
		if result.Verdict != explorer.Held {
			abandon("the packages did not finish initializing: an initializer blocks, or a goroutine that it started fails")
		}
		runner.Close()
		close(ended)
	}()
	(&hook.Binding{Thread: <-lent}).Bind()
	return func() {
		(&hook.Binding{}).Bind()
		close(returned)
		<-ended
	}
}

// Main does the job and exits. The generated TestMain calls it.
func Main() {
	endStartup()
	ctx, cancel := context.WithCancel(context.Background())
	go func(parent *os.File) {
		_, _ = io.Copy(io.Discard, parent) // any end will do
		cancel()
		if job.Replay {
			abandon("interrupted")
		}
	}(os.Stdin)
	os.Stdin = nil
	subject, err := newProgram(job.Input)
	if err != nil {
		abandon(err.Error())
	}
	if job.Replay {
		finish(subject.replay())
	}
	finish(subject.explore(ctx))
}

// finishing is never unlocked: the first goroutine to finish has the last word.
var finishing sync.Mutex

func finish(outcome testjob.Outcome) {
	finishing.Lock()
	report(outcome)
	os.Exit(0)
}

func abandon(reason string) {
	finish(testjob.Outcome{Verdict: explorer.Inconclusive, Detail: reason})
}

func report(outcome testjob.Outcome) {
	data, err := json.Marshal(outcome)
	if err == nil {
		err = atomicfile.Write(job.OutcomeFile, data)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
}
