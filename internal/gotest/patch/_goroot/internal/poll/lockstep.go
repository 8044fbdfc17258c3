//go:build unix

package poll

import "runtime"

// A lockstepPipe is an end of an os.Pipe. The pipe is real, but both of its ends are in the run,
// so a thread that would block waits for the run's next transfer rather than for the system.
type lockstepPipe struct {
	closing                     bool
	readDeadline, writeDeadline int64
}

// LockstepIsPipe comes before Init.
func (fd *FD) LockstepIsPipe() { fd.pd.lockstep = new(lockstepPipe) }

// Control passes between threads only inside the runtime, which the race detector does not see.

//go:norace
func (p *lockstepPipe) deadline(mode int) int64 {
	if mode == 'r' {
		return p.readDeadline
	}
	return p.writeDeadline
}

//go:norace
func (p *lockstepPipe) check(mode int) error {
	switch deadline := p.deadline(mode); {
	case p.closing:
		return ErrFileClosing
	case deadline != 0 && deadline <= runtime.LockstepNow():
		return ErrDeadlineExceeded
	}
	return nil
}

func (p *lockstepPipe) wait(mode int) error {
	if err := p.check(mode); err != nil {
		return err
	}
	runtime.LockstepPipes().Wait(p.deadline(mode))
	return p.check(mode)
}

//go:norace
func (p *lockstepPipe) evict() {
	p.closing = true
	runtime.LockstepPipes().WakeAll()
}

// setDeadline takes a time from now, or 0 for none.
//
//go:norace
func (p *lockstepPipe) setDeadline(wait int64, mode int) {
	deadline := runtime.LockstepDeadline(wait)
	if mode != 'w' {
		p.readDeadline = deadline
	}
	if mode != 'r' {
		p.writeDeadline = deadline
	}
	runtime.LockstepPipes().WakeAll()
}

func lockstepPipesChange() {
	if runtime.LockstepOn() {
		runtime.LockstepPipes().WakeAll()
	}
}
