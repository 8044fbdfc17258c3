package judge

import (
	"errors"
	"slices"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/profiler"
)

// noLostBuffer checks that the profile has exactly one record for each kernel
// call that was retired, also when the run fails.
type noLostBuffer struct {
	*facts
	calls     [][]profiled // by core, then by token, from the first that is not forgotten
	forgotten []uint64     // by core: how many of its first calls were streamed, and have left calls
	collected int          // records in all
	vanished  []Event      // kernels that ended their goroutine, and so have no end to record
}

type profiled struct {
	unit                       *unit
	dispatched, started, ended int64
	due, collected             bool // a record is due once the kernel has run and is retired
}

func newNoLostBuffer(f *facts) *noLostBuffer {
	if !f.Profiled {
		return &noLostBuffer{facts: f}
	}
	return &noLostBuffer{facts: f, calls: make([][]profiled, len(f.cores)), forgotten: make([]uint64, len(f.cores))}
}

func (n *noLostBuffer) check(event *Event) *search.Violation {
	if !n.Profiled {
		return nil
	}
	switch event.Kind {
	case engine.Dispatched:
		n.calls[event.Core] = append(n.calls[event.Core], profiled{unit: event.unit, dispatched: event.Time})
	case KernelStarted:
		n.running(event.Core).started = event.Time
	case KernelEnded:
		n.running(event.Core).ended = event.Time
	case Faulted:
		if errors.Is(event.Err, ErrGoexit) {
			n.vanished = append(n.vanished, *event)
		}
	case engine.Retired:
		calls, oldest := n.calls[event.Core], &n.cores[event.Core][0]
		vanished := slices.ContainsFunc(n.vanished, func(fault Event) bool {
			return fault.Task == event.Task && fault.Node == event.Node && fault.Block == event.Block && fault.Part == event.Part
		})
		calls[len(calls)-len(n.cores[event.Core])].due = oldest.ended && !vanished
	case Ended:
		return n.reconcile(event.Outcome.Profile)
	default:
	}
	return nil
}

// running returns the call that a core's kernel belongs to. The checker once has seen to it that there is one.
func (n *noLostBuffer) running(core int) *profiled {
	waiting := len(n.cores[core]) - slices.IndexFunc(n.cores[core], func(held dispatch) bool { return !held.ended })
	return &n.calls[core][len(n.calls[core])-waiting]
}

// stream takes records while the run goes on, and forgets their calls so that memory stays flat.
func (n *noLostBuffer) stream(records []profiler.Record) *search.Violation {
	for _, record := range records {
		if violation := n.collect(record); violation != nil {
			return violation
		}
		for core := record.Core; len(n.calls[core]) > 0 && n.calls[core][0].collected; {
			n.calls[core] = n.calls[core][1:]
			n.forgotten[core]++
		}
	}
	return nil
}

func (n *noLostBuffer) reconcile(profile *profiler.Capture) *search.Violation {
	var records []profiler.Record
	if profile != nil {
		records = profile.Records
	}
	for _, record := range records {
		if violation := n.collect(record); violation != nil {
			return violation
		}
	}
	for core, calls := range n.calls {
		for i, call := range calls {
			if call.due && !call.collected {
				return violated("no-lost-buffer", "record lost", "the profile has %d records, and none for %s, dispatch %d of core %d",
					n.collected, n.name(call.unit), n.forgotten[core]+uint64(i)+1, core)
			}
		}
	}
	return nil
}

// recordID spells out the format's ids, so that it shares no mistake with the profiler.
func recordID(u *unit) uint64 {
	id := uint64(u.ID)
	switch {
	case u.outer == nil:
		return id
	case u.outer.ID < 1<<22 && id < 1<<10:
		return 1<<32 | uint64(u.outer.ID)<<10 | id
	}
	return 1<<62 | uint64(u.outer.ID)<<32 | id
}

func (n *noLostBuffer) collect(record profiler.Record) *search.Violation {
	core, index := int(record.Core), record.Token-1
	if core < 0 || core >= len(n.calls) || index >= n.forgotten[core]+uint64(len(n.calls[core])) {
		return violated("no-lost-buffer", "record invented", "nothing was dispatched for the record %+v", record)
	}
	if index < n.forgotten[core] || n.calls[core][index-n.forgotten[core]].collected {
		return violated("no-lost-buffer", "record repeated", "the record %+v is collected twice", record)
	}
	call := &n.calls[core][index-n.forgotten[core]]
	id := recordID(call.unit)
	switch {
	case !call.due:
		return violated("no-lost-buffer", "record invented", "the record %+v is for a kernel that did not run to its end", record)
	case record.Task != id:
		return violated("no-lost-buffer", "record invented", "the record %+v should name %s, as %d", record, n.name(call.unit), id)
	case record.Dispatch < 0 || record.Dispatch > record.Start || record.Start > record.End || record.End > record.Finish:
		return violated("no-lost-buffer", "record out of time", "the times of the record %+v are not in order", record)
	case n.VirtualTime && (record.Start-record.Dispatch != call.started-call.dispatched || record.End-record.Start != call.ended-call.started):
		return violated("no-lost-buffer", "record out of time", "the kernel of the record %+v waited %d ns and ran for %d ns",
			record, call.started-call.dispatched, call.ended-call.started)
	}
	call.collected = true
	n.collected++
	return nil
}
