// Package handover is what passes between Go's patched runtime and the executor that drives it.
//
// The goroutines of a test are threads, of which one runs at a time. The executor sends a [Command], a
// thread runs, and control comes back with an [Event]. The runtime imports this package, so it holds
// only plain data, and any change to it rebuilds the standard library.
package handover

import "github.com/lockstep/lockstep/internal/opcode"

// KeptVariable lists, between commas, the packages that a test binary initializes only once.
const KeptVariable = "LOCKSTEP_KEPT"

// A Role says what an operation counts as when a package's code calls for it.
type Role uint8

// The roles.
const (
	// User code takes a step at every operation.
	User Role = iota
	// Library code, which is most of the standard library, does so in runs with Setup.LibrarySteps.
	Library
	// Quiet code takes no step, though it may block.
	Quiet
	// Lasting code keeps caches from run to run, so nothing that it does may show in a run.
	Lasting
	// Conduit code acts for its caller, whose role counts.
	Conduit
	// Primitive code is a Conduit whose own atomics are parts of a larger operation.
	Primitive
	// Runtime code is a Conduit whose own yields are no part of a run.
	Runtime
)

// A Package has a role other than User.
type Package struct {
	Path string
	Role Role
}

// A Range is global variables that each run finds as the first did. Offset counts from runtime.noptrdata.
type Range struct{ Offset, Size uintptr }

// A Setup begins a run.
type Setup struct {
	// Seed gives random numbers, the order of maps, and the time of day.
	Seed uint64
	// Tests are the top-level ones to run, and Omitted lists subtests that are to be left out.
	Tests, Omitted []string
	// SplitReads asks for the Splits events.
	SplitReads bool
	// LibrarySteps makes steps of the operations inside the standard library too.
	LibrarySteps bool
	// Fuzz makes a fuzz target run once, with the arguments that Arguments has a line each for. If there
	// are none, it sends a Seeds event for each of its seeds, and runs the first.
	Fuzz      bool
	Arguments string
	// Tracing asks for the Passed events, for names of channels, and for Event.Printed.
	Tracing bool
	// Footprints asks for Event.Objects and Event.Touched. A write is then followed by no step of its own.
	Footprints bool
}

// Clock is the Thread of a Command that moves the clock and fires timers.
const Clock = -1

// A Command lets one thread run.
type Command struct {
	Thread int32
	// Slice is how many steps it may take without asking. Starting or waking another
	// thread ends the slice, and so do setting a timer and a step that is Rare.
	Slice int32
	// Continue leaves the thread what it had left of its slice.
	Continue bool
	// Answer follows an event that asks for one.
	Answer int64
	// Until is the time for Clock to move to.
	Until int64
}

// A Reason is why control came back.
type Reason uint8

// The reasons.
const (
	Ticked   Reason = iota // the run began, or Clock has run
	Stepping               // the thread is about to do an operation
	Passed                 // the same, within a slice
	Busy                   // it has done many operations that are no steps
	Blocked                // it cannot finish its operation yet
	Ended                  // its goroutine has returned
	Chooses                // Number cases of a select are ready
	Splits                 // a read could return Number bytes, or fewer

	// These are about generated values. Event.Draw says more.
	PropertyBegan // the test that Text names begins a property; the answer is its number
	PicksFile     // the answer, unless it is negative, is the index of the fail file to draw from, if there is one
	Opens         // a generator, or a turn of a loop, begins
	Closes        // so many end that Draw.Word are left open
	Draws         // the answer is a word
	Drew          // Text shows a value
	LacksWords    // the answer is 1 if the tape that is played has lacked a word
	PropertyEnded // it has held, or if Draw.Word is 0, has refused its values
	Seeds         // Text is a Setup.Arguments, which is made up unless Draw.Offers

	// These are from package linear, which keeps its own steps out of a run.
	Mutes        // the thread takes no steps from now on, and nor do those that it starts, until any Calls
	Unmutes      // it does again
	Calls        // Text begins, as a call of the goroutine Draw.Word; the answer is the moment
	Returns      // it ends with the result Text; the answer is the moment
	HistoryHolds // the calls so far have been checked

	TestBegan // the thread is the goroutine of the test that Text names
	TestsRan  // a test that -run selects has run
	Parallel  // a top-level test has called t.Parallel
	Logged    // a test logged Text
	Skipped   // the top-level test skipped itself
	Doubted   // because of what Text says, a later failure may be lockstep's doing
	CalledC   // a later hang may be a wait for C

	// The rest end the run.

	Failed   // the test that Text names failed at Place
	Panicked // Text is the message
	Exited   // the program exits with the status Number
	Escaped  // the thread is about to do what Text says, which is outside lockstep's control
	Stuck    // a watchdog has given up on it, for the reason in Text
)

// EndsStep reports whether the thread has done all that its last step leads to.
func (r Reason) EndsStep() bool { return r != Ticked && r < Chooses || r >= Failed }

// A Draw is the detail of an event about generated values or calls.
type Draw struct {
	Property, Bits int32
	// Kind is a tape.Kind.
	Kind byte
	// Offers says that Word is to be the answer to Draws.
	Offers bool
	Word   uint64
}

// Exit is the Text of the step before the program exits, with Setup.Footprints.
const Exit = "exit"

// Unseeded is the Text of a Skipped event, for a fuzz target that plain go test would never call.
const Unseeded = "it has no seeds"

// Coverage is what a run has reached, in a binary that is built for fuzzing.
type Coverage struct {
	// Edges has the index of each counter that is not 0, and Counts their values.
	Edges  []uint32
	Counts []byte
}

// An Event says what happened since the last Command. Times are in nanoseconds since the run began.
type Event struct {
	Reason Reason
	Kind   opcode.Kind
	// Object numbers what the operation is on, from 1, and Site tells apart the places that call for it.
	Object int32
	Site   uintptr
	// Several marks a select. Unseen marks a wait for something that is changed without steps.
	Several, Unseen bool
	// Rare says that other threads can run, and that the run has seldom been at Site.
	Rare bool
	// Swapped says that the step before was a compare-and-swap that succeeded.
	Swapped bool
	// Outcome, when tracing, says in words how the step before turned out if that was a select.
	Outcome string
	Number  int64
	Draw    Draw
	// Text, with an operation, is what to call its object.
	Text, Place string

	// Objects are all those of the operation, and Touched those of the operations since the
	// last event that were no steps. One that is only read is negative.
	Objects, Touched []int32
	// SeesAll says that the thread has since looked at all goroutines, as by counting them.
	SeesAll bool
	// Printed is the program's output since the last event.
	Printed string
	// Covered lists the blocks of statements that this process has just run for the first time.
	Covered []int

	// Born counts new threads, which have the next numbers. They are among those Woken.
	Born  int
	Woken []int32

	// Operations counts all that the run has done. Changes counts those that could end another thread's spinning.
	Operations, Changes int
	// Now is the time, and NextTimer when a timer is due, or 0 if none is.
	Now, NextTimer int64
	// NextUnwatched is the same for the timers whose channels nobody is waiting on.
	NextUnwatched int64
	// ReadsClock says that the user's code has read the run's clock.
	ReadsClock bool
	// Random says that the program has used something that Setup.Seed decides.
	Random bool
	// Raced says that the race detector has made a report during this run.
	Raced bool
}
