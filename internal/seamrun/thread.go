package seamrun

import (
	"runtime"
	"time"
	"unsafe"

	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/search"
)

// A request is what a thread asks of the explorer.
type request uint8

const (
	requestStep request = iota
	requestAwait
	requestChoice
	requestSpawn
	requestCall
	requestExit
)

// A thread is one controlled goroutine. Its methods run on that goroutine, and
// talk to the explorer through the mailbox fields. They are not instrumented,
// since the race detector must not see the switches that order those fields.
type thread struct {
	run     *run
	binding hook.Binding
	id      search.ThreadID
	name    string
	body    func()

	// The mailbox.
	request  request
	kind     opcode.Kind
	address  unsafe.Pointer
	argument int64
	site     uintptr
	wait     hook.Wait
	call     func()
	child    *thread
	crash    *crash
	returned bool
	stack    callStack
	reply    int64

	// The explorer's own view.
	object      search.ObjectID
	blocking    bool // the announced operation may be disabled
	enabled     bool // as last listed
	deadline    time.Duration
	enlisted    bool // in the queue of a condition variable
	started     bool
	done        bool
	lastStep    int
	lastRan     time.Duration
	rereads     int // loads of an unchanged value since the thread last counted as spinning
	lastYield   int
	spinCredit  int
	idleRereads int // see busyRereads

	coroutine *coroutine
	wake      chan struct{}
}

//go:norace
func (t *thread) Step(kind opcode.Kind, address unsafe.Pointer, argument int64) int64 {
	t.request, t.kind, t.address, t.argument = requestStep, kind, address, argument
	if t.run.sites {
		t.site = hook.Site()
	}
	return t.ask()
}

//go:norace
func (t *thread) Await(wait hook.Wait) bool {
	t.request, t.kind, t.address, t.wait = requestAwait, wait.Kind, wait.Address, wait
	if t.run.sites {
		t.site = hook.Site()
	}
	return t.ask() != 0
}

//go:norace
func (t *thread) Choose(n int) int {
	if n < 2 {
		return 0
	}
	t.request, t.argument = requestChoice, int64(n)
	return int(t.ask())
}

//go:norace
func (t *thread) Go(name string, body func()) {
	t.Spawn(name, body)
	t.Step(opcode.Resume, nil, 0)
}

//go:norace
func (t *thread) Spawn(name string, body func()) {
	if t.run.ended {
		runtime.Goexit()
	}
	t.request, t.child = requestSpawn, t.run.newThread(name, body)
	t.ask()
}

//go:norace
func (t *thread) Do(f func()) {
	t.request, t.call = requestCall, f
	t.ask()
}

//go:norace
func (t *thread) Now() time.Duration { return t.run.state.Now }

//go:norace
func (t *thread) Escape(reason string) { t.run.escape(reason) }

// ask hands the mailbox to the explorer and returns once this thread may go on.
// A thread of a run that has ended unwinds instead, by Goexit, which the
// program cannot recover from as it could from a panic.
//
//go:norace
func (t *thread) ask() int64 {
	r := t.run
	if r.ended {
		runtime.Goexit()
	}
	if r.config.Trace {
		t.stack.capture()
	}
	if r.config.Channels {
		t.post()
		t.sleep()
	} else if r.next = r.serve(t); r.next != t {
		r.switchAway(t)
	}
	if r.ended {
		// Deferred calls now run without the waits that would have ordered them.
		hook.Acquire(unsafe.Pointer(&r.inbox))
		runtime.Goexit()
	}
	return t.reply
}

// main runs the body, however that ends, and leaves an exit request in the mailbox.
//
//go:norace
func (t *thread) main(exit func(*thread)) {
	t.binding.Bind()
	defer t.finish(exit)
	if !t.run.ended {
		t.body()
		t.returned = true
	}
}

//go:norace
func (t *thread) finish(exit func(*thread)) {
	if value := recover(); value != nil {
		t.crash = newCrash(value)
	}
	if !t.binding.Bound() {
		t.run.escape("a thread set profiler labels, which took it out of the explorer's control")
		t.binding.Bind()
	}
	t.request = requestExit
	exit(t)
}
