package engine

import (
	"github.com/lockstep/lockstep/runtime/cores"
	"github.com/lockstep/lockstep/runtime/seam"
)

// NewCPU returns the device whose kernels are run by that many worker threads,
// at most 1,024. With fewer than one, each scheduler runs its own cores' kernels.
//
// Any busy core may go next. Under the explorer that is the explorer's choice,
// as is how many reports a core makes between two polls.
func NewCPU(workers int) Device {
	if workers < 1 {
		return new(inlineCPU)
	}
	return newWorkerCPU(min(workers, maxWorkers))
}

// A backlog is the dispatches that a core has not begun, oldest first.
type backlog [2]*Work

func (b *backlog) empty() bool { return b[0] == nil }

func (b *backlog) push(work *Work) {
	if b.empty() {
		b[0] = work
	} else {
		b[1] = work
	}
}

func (b *backlog) pop() *Work {
	work := b[0]
	b[0], b[1] = b[1], nil
	return work
}

// chooseFirst moves any one of the cores to the front: on real threads, the one that has waited longest.
func chooseFirst[Core any](waiting []*Core) {
	if len(waiting) > 1 {
		chosen := seam.Choose(len(waiting))
		waiting[0], waiting[chosen] = waiting[chosen], waiting[0]
	}
}

func dropFirst[Core any](waiting []*Core) []*Core {
	if len(waiting) == 1 {
		return waiting[:0]
	}
	return waiting[:copy(waiting, waiting[1:])]
}

// inlineCPU runs each core on its owner's thread, so nothing in it is shared.
type inlineCPU struct {
	cores []inlineCore
	lists []busyList // by scheduler
}

type inlineCore struct {
	backlog backlog
	status  cores.Status
	list    *busyList
	_       [32]byte // neighbours have different owners
}

// A busyList lists one scheduler's cores that have a backlog.
type busyList struct {
	busy []*inlineCore
	_    cacheLine
}

func (d *inlineCPU) Start(host Host) {
	if len(d.cores) != host.Cores() || len(d.lists) != host.Schedulers() {
		d.cores, d.lists = make([]inlineCore, host.Cores()), make([]busyList, host.Schedulers())
		for index := range d.lists {
			d.lists[index].busy = make([]*inlineCore, 0, len(cacheLine{})/8)
		}
	}
	for id := range d.cores {
		d.cores[id] = inlineCore{list: &d.lists[host.Owner(id)]}
	}
}

func (d *inlineCPU) Dispatch(id int, work *Work) {
	core := &d.cores[id]
	if core.backlog.empty() {
		core.list.busy = append(core.list.busy, core)
	}
	core.backlog.push(work)
}

func (d *inlineCPU) Status(id int) cores.Status { return d.cores[id].status }

// Serve runs one kernel on real threads. Nobody could see its Ack, so it skips that.
func (d *inlineCPU) Serve(scheduler int) bool {
	const beginOnly = 1
	list := &d.lists[scheduler]
	if len(list.busy) == 0 {
		return false
	}
	for again := true; again; again = len(list.busy) > 0 && seam.Choose(2) == 1 {
		chooseFirst(list.busy)
		core := list.busy[0]
		if ack := core.backlog[0].token.Ack(); core.status != ack && seam.Choose(2) == beginOnly {
			core.status = ack
			continue
		}
		work := core.backlog.pop()
		if core.backlog.empty() {
			list.busy = dropFirst(list.busy)
		}
		// Only this thread polls, so reporting first is safe, and holds even if the kernel ends the goroutine.
		core.status = work.token.Fin()
		work.Run()
	}
	return true
}

func (d *inlineCPU) Exit(int) {}
func (d *inlineCPU) Stop()    {}
