package execute

import (
	"fmt"

	"github.com/lockstep/lockstep/internal/gotest/handover"
	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/search"
)

// In an exhaustive search the strategy picks every step. One that reduces is also told what each has touched.

// mostExhaustedSteps is far more than any run whose schedules could all be tried.
const mostExhaustedSteps = 10_000

// anyStep is the object that every step reads. A step writes it if it does what no footprint can show.
const anyStep search.ObjectID = -1

// follow adds an event to the footprint of the step in hand.
func (r *run) follow() {
	did, event := r.state.Footprint, r.event
	if did == nil {
		return
	}
	r.touch(event.Touched)
	if event.SeesAll {
		did.Writes = append(did.Writes, anyStep)
	}
	for _, object := range event.Objects {
		did.Known = max(did.Known, search.ObjectID(max(object, -object)))
	}
	if event.Reason == handover.Stepping || event.Reason == handover.Blocked || event.Reason == handover.Busy {
		id := r.state.Last.Thread
		r.threads[id].objects = append(r.threads[id].objects[:0], event.Objects...)
		if event.Reason == handover.Blocked { // it has joined the queue of each
			for i, object := range event.Objects {
				r.threads[id].objects[i] = max(object, -object)
			}
			r.touch(r.threads[id].objects)
		}
		did.Exiting = did.Exiting || id == 0 && event.Text == handover.Exit
	}
	if event.Reason == handover.Ticked && r.state.Step > 0 {
		did.Rested = did.Rested || len(r.state.Enabled) == 0
		if !did.Rested { // a timer was due at once
			did.Writes = append(did.Writes, anyStep)
		}
	}
	for _, woken := range event.Woken {
		did.Woken = append(did.Woken, search.ThreadID(woken))
		// To wake a select takes it from all of its channels.
		if int(woken) < len(r.threads) && !did.Rested {
			r.touch(r.threads[woken].objects)
		}
	}
}

func (r *run) touch(objects []int32) {
	did := r.state.Footprint
	for _, object := range objects {
		if object < 0 {
			did.Reads = append(did.Reads, search.ObjectID(-object))
		} else {
			did.Writes = append(did.Writes, search.ObjectID(object))
		}
		did.Known = max(did.Known, search.ObjectID(max(object, -object)))
	}
}

// pickAlways is schedule for an exhaustive search.
func (r *run) pickAlways() handover.Command {
	if r.state.Step >= mostExhaustedSteps {
		r.giveUp(fmt.Sprintf("a run takes more than %d steps, too many to exhaust; a loop that waits needs "+
			"--preemptions. The last step is", mostExhaustedSteps), "")
		return handover.Command{}
	}
	r.concurrent = r.concurrent || len(r.state.Enabled) > 1
	command := r.pick(0)
	if did := r.state.Footprint; did != nil && !r.ended {
		did.Reads, did.Writes, did.Woken = append(did.Reads[:0], anyStep), did.Writes[:0], did.Woken[:0]
		did.Rested = false
		// Whoever ends a wait on channels does all of the operation.
		kind, picked := r.state.Last.Kind, &r.threads[command.Thread]
		isOnChannels := kind == opcode.Send || kind == opcode.Receive || kind == opcode.Select
		if picked.at.reason != handover.Blocked || !isOnChannels {
			r.touch(picked.objects)
		}
	}
	return command
}
