// Package testing stands in for testing.T and testing.M. A run ends at its first
// failure, so that the schedule ends there too.
package testing

import (
	"context"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/lockstep/lockstep/internal/gotest/standin"
	controlled "github.com/lockstep/lockstep/internal/gotest/standin/context"
	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
)

// M is testing.M, for one test.
type M struct {
	Env  *seamrun.Env
	Name string
	// Tests has two if the package and its external tests both declare the name.
	Tests []func(*T)
	// Subtests has a pattern for each level of subtests to run.
	Subtests []*regexp.Regexp

	// Ran says that the test has ended, and Skipped that it did so by Skip, or with no selected subtest run.
	Ran, Skipped bool
	// Aborted says that os.Exit or the like failed the test.
	Aborted bool

	threads         int
	begun, parallel bool
	selectedRan     bool
	exited          event
}

// Sequential reports whether a run with so many threads, besides the first, had
// only those of tests that wait for one another.
func (m *M) Sequential(threads int) bool { return !m.parallel && threads == m.threads }

//go:norace
func (m *M) countThreads(more int) { m.threads += more }

// Run runs the test. It returns only if that passes.
func (m *M) Run() int {
	set(&m.begun)
	skipped := true
	for _, test := range m.Tests {
		t := &T{m: m, name: m.Name}
		t.start(test)
		skipped = skipped && t.Skipped()
	}
	m.Ran, m.Skipped = true, skipped || len(m.Subtests) > 0 && !standin.Peek(&m.selectedRan)
	return 0
}

// RunMain runs a TestMain. It gets a thread of its own, so that os.Exit can end
// the run without its deferred calls.
func RunMain(m *M, main func(*M)) {
	m.countThreads(1)
	standin.Self().Spawn("TestMain", func() {
		main(m)
		m.exited.fire()
	})
	m.exited.await("TestMain")
}

// Exit ends the run, as os.Exit would the process. Only TestMain may do so without failing.
func (m *M) Exit(code int, lastWords string) {
	if code == 0 && (standin.Peek(&m.Ran) || !standin.Peek(&m.begun)) {
		m.exited.fire()
		new(event).await("the end of the process")
	}
	set(&m.Aborted)
	(&T{m: m, name: m.Name}).fail("exits with status " + strconv.Itoa(code) + " " + lastWords)
}

// T is testing.T. Its zero value only remembers that it failed, for tests of test helpers.
type T struct {
	testing.TB // nil; only for its unexported method

	m      *M
	parent *T
	name   string
	depth  int

	ctx      context.Context
	cancel   context.CancelFunc
	released event // once Run may return: the test has ended, or is parallel
	returned event // once the function has, which lets parallel subtests go on
	ended    event

	// Only uninstrumented functions touch these, so that they order nothing.
	failed, skipped, parallel bool
	subtests                  *list[*T]
	cleanups                  *list[func()]
	helpers                   *list[uintptr]
	logs                      *list[string]
}

// start runs f on a thread of its own, and waits until it ends or turns parallel.
func (t *T) start(f func(*T)) {
	t.m.countThreads(1)
	standin.Spawn(t.name, func() { t.run(f) })
	t.released.await(t.name)
}

func (t *T) run(f func(*T)) {
	t.ctx, t.cancel = controlled.WithCancel(context.Background())
	returned := false
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case standin.BubbleDeadlock: // reported as a hang, to show what each goroutine waits for
			t.m.Env.Fail(search.Violation{Invariant: "live", Cause: "deadlock", Message: "in a synctest bubble, " + cause.Error()})
		default:
			panic(cause)
		}
		if !returned && !t.Skipped() {
			t.fail("the test called runtime.Goexit")
		}
		t.finish()
	}()
	f(t)
	returned = true
}

func (t *T) finish() {
	t.returned.fire()
	for subtest := range each(&t.subtests) {
		if standin.Peek(&subtest.parallel) {
			subtest.ended.await(subtest.name)
		}
	}
	defer func() {
		if cause := recover(); cause != nil {
			panic(cause)
		}
		if standin.Peek(&t.parallel) {
			t.ended.fire()
		} else {
			t.released.fire()
		}
	}()
	t.cancel()
	t.cleanUp()
}

func (t *T) cleanUp() {
	if cleanup, ok := pop(&t.cleanups); ok {
		defer t.cleanUp() // also if this one skips
		cleanup()
	}
}

// Run is testing.T.Run.
func (t *T) Run(name string, f func(*T)) bool {
	name = printableName(name)
	if t.depth < len(t.m.Subtests) && !t.m.Subtests[t.depth].MatchString(name) {
		return true
	}
	subtest := &T{m: t.m, parent: t, name: t.uniqueName(name), depth: t.depth + 1}
	push(&t.subtests, subtest)
	subtest.start(func(subtest *T) {
		f(subtest) // Skip does not return
		if subtest.depth == len(t.m.Subtests) {
			set(&t.m.selectedRan)
		}
	})
	return true
}

// printableName spells a subtest's name as go test does.
func printableName(name string) string {
	var spelled strings.Builder
	for _, r := range name {
		switch {
		case unicode.IsSpace(r):
			spelled.WriteByte('_')
		case strconv.IsPrint(r):
			spelled.WriteRune(r)
		default:
			spelled.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return spelled.String()
}

// RunInBubble runs f as a part of t that has its own bubble, context and cleanups.
func RunInBubble(t *T, f func(*T)) {
	part := &T{m: t.m, parent: t, name: t.name, depth: t.depth}
	t.m.countThreads(standin.BubbleThreads)
	if standin.InBubble(t.name, func() { part.run(f) }); part.Skipped() {
		set(&t.skipped)
	}
}

// subtestNames counts the uses of each full name.
type subtestNames map[string]int

func (t *T) uniqueName(name string) string {
	full := t.name + "/" + name
	earlier := standin.Observe(func() int {
		names := standin.Local[subtestNames]()
		if *names == nil {
			*names = subtestNames{}
		}
		(*names)[full]++
		return (*names)[full] - 1
	})
	if earlier == 0 && name != "" {
		return full
	}
	return full + "#" + strconv.Itoa(earlier/10) + strconv.Itoa(earlier%10)
}

// Parallel is testing.T.Parallel. Top-level tests are explored one by one, so
// for them it does nothing.
func (t *T) Parallel() {
	if t.parent == nil {
		return
	}
	if standin.Peek(&t.parallel) {
		panic("testing: t.Parallel called multiple times")
	}
	set(&t.parallel)
	set(&t.m.parallel)
	t.released.fire()
	t.parent.returned.await(t.parent.name)
}

// SkipNow is testing.T.SkipNow.
func (t *T) SkipNow() {
	set(&t.skipped)
	runtime.Goexit()
}

// InternalTest is testing.InternalTest.
type InternalTest struct {
	Name string
	F    func(*T)
}

// RunTests makes the run inconclusive.
func RunTests(func(pattern, name string) (bool, error), []InternalTest) bool {
	standin.Escape("calls testing.RunTests")
	return false
}
