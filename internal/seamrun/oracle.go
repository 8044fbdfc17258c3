package seamrun

import "runtime"

// verdictReached unwinds an oracle that has ended the run.
type verdictReached struct{}

// guard runs the program's code on the explorer's behalf: an observer, or the
// condition or effect of a wait. Its seam operations are not steps.
func (r *run) guard(f func()) {
	r.enterOracle()
	defer r.leaveOracle()
	f()
}

// observeInPlace is a thread's Do without the mailbox, which would put every
// observer's closure on the heap. Only the race detector needs the detour.
func (r *run) observeInPlace(f func()) {
	r.requests++
	if !r.ended {
		r.served = r.current
		if r.config.Trace {
			r.current.stack.capture()
		}
		r.guard(f)
		r.progress()
	}
	if r.ended {
		runtime.Goexit()
	}
}

func (r *run) evaluate(condition func() bool) (holds bool) {
	r.enterOracle()
	defer r.leaveOracle()
	return condition()
}

//go:norace
func (r *run) enterOracle() { r.inOracle, r.served.binding.Suspended = true, true }

//go:norace
func (r *run) leaveOracle() {
	r.inOracle, r.served.binding.Suspended = false, false
	if value := recover(); value != nil && value != (verdictReached{}) {
		r.fail(newCrash(value).violation("an observer of " + r.state.Label(r.current.id)))
	}
}
