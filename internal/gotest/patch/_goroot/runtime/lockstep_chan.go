// Steps on channels. Each function reports whether LockstepAfter should follow the operation.

package runtime

import (
	"internal/lockstep/gotest/handover"
	"internal/lockstep/opcode"
	"unsafe"
)

// lockstepPlainSelects choices of a run mean what they say. Later ones are shuffled, since
// a schedule that always takes the first case would starve the others, as Go never does.
const lockstepPlainSelects = 16

func lockstepSends(c *hchan) bool {
	return LockstepBefore(opcode.Send, unsafe.Pointer(c)) && c != nil && lockstepIsReady(c, true)
}

func lockstepReceives(c *hchan) bool {
	return LockstepBefore(opcode.Receive, unsafe.Pointer(c)) && c != nil && c.timer == nil && !empty(c)
}

func lockstepSelects(cases []scase) bool {
	var first *hchan
	for i := 0; i < len(cases) && first == nil; i++ {
		first = cases[i].c
	}
	if lockstep.setup.Footprints && lockstepCanSwitch() {
		lockstepListCases(cases)
	}
	noun := ""
	if lockstep.setup.Tracing {
		noun = lockstepSelectName(cases)
	}
	return lockstepOperation(opcode.Select, unsafe.Pointer(first), noun, true)
}

func lockstepIsReady(c *hchan, send bool) bool {
	waiters, buffered := &c.sendq, c.qcount > 0
	if send {
		waiters, buffered = &c.recvq, c.qcount < c.dataqsiz
	}
	if buffered || c.closed != 0 {
		return true
	}
	for waiter := waiters.first; waiter != nil; waiter = waiter.next {
		// A select that another channel has woken stays in the queue until it runs.
		if !waiter.isSelect || waiter.g.selectDone.Load() == 0 {
			return true
		}
	}
	return false
}

// lockstepOrderCases puts the ready case that the driver chooses first in order, and reports whether any is ready.
func lockstepOrderCases(cases []scase, order []uint16, sends int) bool {
	var listed, ready int
	for i := range cases {
		if cases[i].c == nil {
			continue
		}
		order[listed] = uint16(i)
		if lockstepIsReady(cases[i].c, i < sends) {
			order[ready], order[listed] = order[listed], order[ready]
			ready++
		}
		listed++
	}
	if ready > 1 && lockstepCanSwitch() {
		lockstep.event.Number = int64(ready)
		lockstepHandOver(handover.Chooses)
		chosen := uint64(lockstep.answer)
		lockstep.selects++
		if lockstep.selects > lockstepPlainSelects {
			chosen = (chosen + lockstepMix(lockstep.selects)>>1) % uint64(ready)
		}
		order[0], order[chosen] = order[chosen], order[0]
	}
	return ready > 0
}
