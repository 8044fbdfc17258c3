package sync

import (
	"internal/race"
	"runtime"
	"unsafe"
)

// A lockstepPool is what a Pool holds in a run. It gives back what was put last, and forgets nothing.
type lockstepPool struct {
	run   uint64
	items []any
}

func (p *Pool) lockstepItems() *[]any {
	if run := runtime.LockstepRun(); p.lockstep.run != run {
		p.lockstep = lockstepPool{run: run}
	}
	return &p.lockstep.items
}

func (p *Pool) lockstepPut(item any) {
	if race.Enabled {
		race.ReleaseMerge(lockstepRaceAddress(item))
	}
	items := p.lockstepItems()
	*items = append(*items, item)
}

func (p *Pool) lockstepGet() any {
	items := p.lockstepItems()
	last := len(*items) - 1
	if last < 0 && p.New == nil {
		return nil
	}
	if last < 0 {
		return p.New()
	}
	item := (*items)[last]
	(*items)[last] = nil
	*items = (*items)[:last]
	if race.Enabled {
		race.Acquire(lockstepRaceAddress(item))
	}
	return item
}

// lockstepRaceAddress orders a Put before the Get of the same item, and no other. Go's
// own choice depends on the item's address, so a race would not show in every process.
func lockstepRaceAddress(item any) unsafe.Pointer {
	return (*[2]unsafe.Pointer)(unsafe.Pointer(&item))[1]
}
