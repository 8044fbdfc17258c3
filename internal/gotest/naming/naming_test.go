package naming

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/search"
)

const source = `package bank
func transfer(from, to *account) {
	from.mu.Lock()
	atomic.AddInt64(&from.balance, to.limit.Load())
	results := make(chan int)
	results <- <-from.requests
	use(a.Load(), b.Load())
}
`

func TestObjectsAreNamedAsTheirLinesNameThem(t *testing.T) {
	file := filepath.Join(t.TempDir(), "bank.go")
	if err := os.WriteFile(file, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	trace := &search.Trace{Threads: make([]search.TraceThread, 2)}
	var wants []string
	for _, each := range []struct {
		thread     search.ThreadID
		line       int
		kind       string
		object     search.ObjectID
		noun, want string
	}{
		{0, 3, "lock", 1, "mutex 1", "from.mu (A)"},
		{1, 3, "lock", 2, "mutex 2", "from.mu (B)"},
		{0, 4, "load", 3, "atomic 3", "to.limit"},
		{0, 4, "update", 4, "atomic 4", "from.balance"},
		{0, 6, "receive", 5, "channel 5", "from.requests"},
		{0, 6, "send", 6, "the channel of bank.go:5", "results"},
		{0, 6, "select", 6, "the channel of bank.go:5 or a timer", "results or a timer"},
		{0, 7, "load", 7, "atomic 7", "atomic 7"},     // the line has two
		{0, 8, "unlock", 1, "mutex 1", "from.mu (A)"}, // it is deferred
		{0, 99, "lock", 8, "mutex 8", "mutex 8"},
	} {
		wants = append(wants, "does "+each.want)
		trace.Steps = append(trace.Steps, search.TraceStep{
			Thread: each.thread, Kind: each.kind, Object: each.object, Noun: each.noun, Text: "does " + each.noun,
			Frames: []search.Frame{{File: file, Line: each.line}},
		})
	}
	trace.Threads[1] = search.TraceThread{
		Waits: "waits on mutex 1", Wait: search.TraceStep{Kind: "lock", Object: 1, Noun: "mutex 1"},
	}
	Rewrite(trace, func(string) bool { return false })
	for i, step := range trace.Steps {
		if step.Text != wants[i] {
			t.Errorf("step %d is %q, want %q", i, step.Text, wants[i])
		}
	}
	if got := trace.Threads[1].Waits; got != "waits on from.mu (A)" {
		t.Errorf("the wait is %q", got)
	}
}

func TestAStepInADependencyHasItsCaller(t *testing.T) {
	own := search.Frame{Function: "user.Test", File: "/own/user_test.go", Line: 3}
	trace := &search.Trace{Steps: []search.TraceStep{
		{Frames: []search.Frame{{Function: "pool.inner", File: "/cache/a.go"}, {Function: "pool.Submit", File: "/cache/a.go"}, own}},
		{Frames: []search.Frame{own}},
	}}
	Rewrite(trace, func(file string) bool { return strings.HasPrefix(file, "/cache/") })
	if inside, outside := trace.Steps[0], trace.Steps[1]; inside.Inside != "pool.Submit" || inside.Caller != own || outside.Inside != "" {
		t.Errorf("got %+v", trace.Steps)
	}
}
