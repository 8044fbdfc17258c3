package engine

import (
	"strconv"

	"github.com/lockstep/lockstep/runtime/cores"
	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
	"github.com/lockstep/lockstep/runtime/seam/sync"
)

// workerCPU has a few threads, any of which serves any core, one dispatch at a time.
type workerCPU struct {
	names   []string // by worker
	host    Host
	cores   []workerCore
	workers sync.WaitGroup
	exits   atomic.Int32 // cores that have had their EXIT

	mutex   sync.Mutex // guards waiting, and each core's backlog and listed
	changed sync.Cond  // a core began to wait, or the last exited
	waiting []*workerCore
}

type workerCore struct {
	id      int
	status  atomic.Uint64
	backlog backlog
	listed  bool // waiting for a worker, or being served
}

func newWorkerCPU(workers int) *workerCPU {
	d := &workerCPU{names: make([]string, workers)}
	d.changed.L = &d.mutex
	for index := range d.names {
		d.names[index] = "worker " + strconv.Itoa(index)
	}
	return d
}

func (d *workerCPU) Start(host Host) {
	d.host = host
	if len(d.cores) != host.Cores() {
		d.cores = make([]workerCore, host.Cores())
	}
	for id := range d.cores {
		d.cores[id] = workerCore{id: id}
	}
	d.exits.Store(0)
	d.workers.Add(len(d.names))
	for _, name := range d.names {
		seam.Go(name, func() { d.work(nil) })
	}
}

func (d *workerCPU) Dispatch(id int, work *Work) {
	core := &d.cores[id]
	d.mutex.Lock()
	core.backlog.push(work)
	wake := !core.listed
	if wake {
		core.listed, d.waiting = true, append(d.waiting, core)
	}
	d.mutex.Unlock()
	if wake {
		d.changed.Signal()
	}
}

func (d *workerCPU) Status(id int) cores.Status { return cores.Status(d.cores[id].status.Load()) }
func (d *workerCPU) Serve(int) bool             { return false }
func (d *workerCPU) Stop()                      { d.workers.Wait() }

func (d *workerCPU) Exit(int) {
	if int(d.exits.Add(1)) == len(d.cores) {
		// Under the lock, so that no worker is between its check and its wait.
		d.mutex.Lock()
		d.changed.Broadcast()
		d.mutex.Unlock()
	}
}

// work serves cores until all have exited, even if a kernel ends the goroutine.
func (d *workerCPU) work(served *workerCore) {
	var work *Work // not nil only while its kernel runs
	defer func() {
		if work == nil {
			return
		}
		if value := recover(); value != nil {
			panic(value) // the engine's, since kernels' panics are caught
		}
		d.report(served, work.token.Fin())
		d.work(served)
	}()
	for {
		core, next := d.next(served)
		if core == nil {
			d.workers.Done()
			return
		}
		d.report(core, next.token.Ack())
		served, work = core, next
		work.Run()
		work = nil
		d.report(core, next.token.Fin())
	}
}

func (d *workerCPU) report(core *workerCore, status cores.Status) {
	core.status.Store(uint64(status))
	d.host.Wake(core.id)
}

// next gives back the core just served, if any, and waits for one with work. It returns nil once all have exited.
func (d *workerCPU) next(served *workerCore) (core *workerCore, work *Work) {
	d.mutex.Lock()
	if served != nil {
		if served.listed = !served.backlog.empty(); served.listed {
			d.waiting = append(d.waiting, served)
		}
	}
	for len(d.waiting) == 0 && int(d.exits.Load()) < len(d.cores) {
		d.changed.Wait()
	}
	if len(d.waiting) > 0 {
		chooseFirst(d.waiting)
		core = d.waiting[0]
		d.waiting = dropFirst(d.waiting)
		work = core.backlog.pop()
	}
	d.mutex.Unlock()
	return core, work
}
