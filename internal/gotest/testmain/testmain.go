// Package testmain drives a rewritten test binary. Every rewritten package
// imports it, so it is initialized before any of them.
package testmain

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/gotest/standin"
	"github.com/lockstep/lockstep/internal/gotest/testjob"
	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/worker"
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
	endStartup = controlStartup()
}

// controlStartup makes the main goroutine the first thread of a run, for as long
// as Go itself initializes packages. What that builds is never used, since each
// run initializes them again, but it cannot be skipped: only an initializer
// gives some variables their types. This way its goroutines end with it.
func controlStartup() (end func()) {
	lent, returned, ended := make(chan hook.Thread), make(chan struct{}), make(chan struct{})
	go func() {
		var runner seamrun.Runner
		config := rules
		config.Channels = true // a coroutine could not be lent
		result := runner.Run(config, &search.Replay{}, func(env *seamrun.Env) {
			standin.Begin(env, standin.Settings{
				BufferedTimers: job.BufferedTimers, GiveUp: worker.Abandon, Abandon: worker.Abandon,
				Exit: func(code int, _ string) {
					worker.Abandon(fmt.Sprintf("a package exits with status %d as it initializes", code))
				},
			})
			standin.InDependency(true)
			lent <- hook.Current()
			<-returned
		})
		if result.Verdict != search.Held {
			worker.Abandon("the packages did not finish initializing: an initializer blocks, or " +
				"a goroutine that it started fails")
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

// Main serves the job's test. The generated TestMain calls it.
func Main() {
	endStartup()
	test, err := newTarget()
	if err != nil {
		worker.Abandon(err.Error())
	}
	served := &driver.Driver{Name: testjob.Suite, Target: test}
	worker.Serve(func(worker.Request) (*driver.Driver, error) { return served, nil })
}
