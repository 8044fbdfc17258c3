package testmain

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/gotest/standin"
	"github.com/lockstep/lockstep/internal/gotest/standin/testing"
	"github.com/lockstep/lockstep/internal/gotest/testjob"
	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/worker"
)

// A Package is what the rewriter registers for each package.
type Package struct {
	// Dependency says that it is not of the module under test.
	Dependency bool
	// Initialize clears its variables, and then does what Go does at start-up.
	Initialize func()
	Tests      []Test
	Main       func(*M)
}

// The stand-ins, by names that generated code can reach through this package.
type (
	// T is testing.T.
	T = testing.T
	// Test is a test function and its name.
	Test = testing.InternalTest
	// M is testing.M.
	M = testing.M
)

// packages is in the order of initialization.
var packages []Package

// Register adds a package. Its init function calls it.
func Register(p Package) { packages = append(packages, p) }

var rules = seamrun.Config{
	Daemons: true, Unmodified: true, FairSteps: 2_000_000, MaxSteps: 20_000_000, StuckAfter: 5 * time.Second,
}

// A program is one test, with all that go test would do around it.
type program struct {
	*testjob.Input
	*process
}

// A process is the state that all runs share.
type process struct {
	tests       []func(*T)
	main        func(*M) // or nil
	subtests    []*regexp.Regexp
	flags       []*flag.Flag
	environment []string

	overdue *time.Timer
	last    *M
	// byGoroutines makes each thread one new goroutine, so that any others can be counted.
	byGoroutines bool
}

func newProcess(input testjob.Input) (*process, error) {
	p := &process{environment: os.Environ()}
	for _, registered := range packages {
		for _, test := range registered.Tests {
			if test.Name == input.Test {
				p.tests = append(p.tests, test.F)
			}
		}
		if registered.Main != nil {
			p.main = registered.Main
		}
	}
	if len(p.tests) == 0 {
		return nil, fmt.Errorf("%s has no test %s", input.Package, input.Test)
	}
	flag.VisitAll(func(each *flag.Flag) {
		if strings.HasPrefix(each.Name, "test.") {
			p.flags = append(p.flags, each)
		}
	})
	p.overdue = time.AfterFunc(job.ScheduleLimit, func() {
		worker.Abandon(fmt.Sprintf("one schedule took more than %v%s; raise --budget, or select the test with -run",
			job.ScheduleLimit, testPlace(input.Test)))
	})
	var err error
	p.subtests, err = testjob.Patterns(input.Subtests)
	return p, err
}

// Configure gives the rules of a Go program.
func (p program) Configure(config *seamrun.Config) {
	*config = rules
	config.PacedClock = p.Clock == testjob.Paced
	config.Channels = p.byGoroutines
}

// Run implements seamrun.Input.
func (p program) Run(env *seamrun.Env) {
	p.overdue.Reset(job.ScheduleLimit)
	m := &M{Env: env, Name: p.Test, Tests: p.tests, Subtests: p.subtests}
	p.last = m
	standin.Begin(env, standin.Settings{
		BufferedTimers: job.BufferedTimers, GiveUp: env.GiveUp, Abandon: worker.Abandon, Exit: m.Exit,
	})
	p.resetProcess()
	for _, registered := range packages {
		standin.InDependency(registered.Dependency)
		registered.Initialize()
	}
	standin.InDependency(false)
	if p.main != nil {
		testing.RunMain(m, p.main)
	} else {
		m.Run()
	}
}

// resetProcess undoes what earlier runs did to the state that tests most often
// keep in the standard library.
func (p *process) resetProcess() {
	flag.CommandLine = flag.NewFlagSet(os.Args[0], flag.PanicOnError)
	for _, each := range p.flags {
		flag.Var(each.Value, each.Name, each.Usage)
	}
	_ = flag.CommandLine.Parse(nil) // there is nothing to refuse
	if slices.Equal(os.Environ(), p.environment) {
		return
	}
	os.Clearenv()
	for _, setting := range p.environment {
		key, value, _ := strings.Cut(setting, "=")
		_ = os.Setenv(key, value) // it came from the environment
	}
}
