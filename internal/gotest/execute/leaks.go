package execute

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/explain"
	"github.com/lockstep/lockstep/internal/search/splitmix"
)

// When the program exits, the goroutines that are left run on until none can, and the collector then
// says which of them nothing could ever wake. A real process would be gone by then, so nothing else that
// they do is a failure. The collector's answer is sound at any moment: running on only finds more.

// A ticker never stops, so running on does after so long, so many timers or so many operations.
const (
	afterlife           = time.Hour
	afterlifeJumps      = 300
	afterlifeOperations = 100_000
)

// ending is the state of a run whose program has exited with status 0.
type ending struct {
	// failsLeaks makes a leak a violation, and notesLeaks a note.
	failsLeaks, notesLeaks bool
	// checked counts, if it is not nil, the runs that have ended with each set of waits.
	checked map[uint64]int
	exited  bool
	// glancing says that the rest of the run is only for a note, and no part of its schedule.
	glancing bool

	exitTime       int64
	exitJumps      int
	exitOperations int
	leaked         []int32

	// probeAt, if not 0, is the step of the trace after which the run ends with a look for leaks.
	probeAt int
}

// pass ends the run, or lets the goroutines that are left run on.
func (r *run) pass() {
	r.result.Skipped = r.skipped || !r.ran || r.awaitsSubtest
	r.disable(r.state.Last.Thread)
	r.state.Threads[r.state.Last.Thread].Done, r.state.Spinning = true, false
	if !r.failsLeaks && !r.notesLeaks {
		r.end(search.Held)
		return
	}
	if !r.failsLeaks {
		r.measure()
		r.release()
		r.glancing, r.window = true, 0
	}
	r.tracer.ends(r, "exit", "ends the program")
	r.exited, r.exitTime, r.exitJumps, r.exitOperations = true, r.event.Now, r.jumps, r.event.Operations
}

func (r *run) hasRunOut(hasTimer bool) bool {
	nothingDue := !hasTimer || time.Duration(r.event.NextTimer-r.exitTime) > afterlife
	return len(r.state.Enabled) == 0 && nothingDue || r.jumps-r.exitJumps >= afterlifeJumps ||
		r.event.Operations-r.exitOperations >= afterlifeOperations
}

// needsCollecting reports whether to ask the collector, which costs as much as many short runs. A search
// asks only now and then about waits that have often turned out to be no leaks.
func (r *run) needsCollecting() bool {
	const always, thenEvery = 64, 8
	var waits uint64
	for id, thread := range r.state.Threads {
		_, enabled := slices.BinarySearch(r.state.Enabled, search.ThreadID(id))
		if kind := thread.Next.Kind; !thread.Done && !enabled && kind != opcode.Sleep && kind != opcode.Read {
			waits += splitmix.Mix(uint64(thread.Next.Site) + 1)
		}
	}
	if waits == 0 || r.checked == nil {
		return waits != 0
	}
	r.checked[waits]++
	return r.checked[waits] <= always || r.checked[waits]%thenEvery == 0
}

func (r *run) judgeLeftovers() {
	if r.needsCollecting() {
		r.leaked = r.machine.Leaked()
	}
	if len(r.leaked) == 0 {
		r.end(search.Held)
		return
	}
	// The one to name is in the user's own code, if any is.
	isUsers := func(id int32) bool { return r.machine.Stack(search.ThreadID(id)).User }
	first := max(0, slices.IndexFunc(r.leaked, isUsers))
	r.leaked[0], r.leaked[first] = r.leaked[first], r.leaked[0]
	id := search.ThreadID(r.leaked[0])
	origin := r.machine.Origin(id).Started
	// After "go group.Wait()", it waits where it was started.
	waits, started := cmp.Or(origin, "an unknown place"), ""
	if frames := r.machine.Stack(id).Frames; len(frames) > 0 {
		waits = frames[0].String()
	}
	if origin != "" {
		started = " that was started at " + origin
	}
	message := fmt.Sprintf("a goroutine%s waits at %s, and nothing can ever wake it", started, waits)
	if more := len(r.leaked) - 1; more > 0 {
		message += "; the same holds for " + explain.Count(more, "more goroutine")
	}
	if r.glancing {
		r.result.Note = message
		r.end(search.Held)
		return
	}
	r.result.Part = r.threads[id].test
	r.fail(search.Violation{Invariant: search.LeakInvariant, Cause: "blocked for good at " + waits, Message: message})
}

// probe reports whether it has ended the run.
func (r *run) probe() bool {
	if r.probeAt == 0 || r.tracer.steps < r.probeAt || !r.event.Reason.EndsStep() {
		return false
	}
	r.leaked = r.machine.Leaked()
	r.end(search.Stopped)
	return true
}
