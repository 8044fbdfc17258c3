package engine

import "time"

// Moving work to another processor costs more than a tiny kernel does. So an idle scheduler measures
// how fast each other one gets through its work, and takes nothing from one that is brisk.
const (
	// briskMove is the longest that a brisk scheduler takes for a node or a move of its deque.
	briskMove = 200 * time.Nanosecond
	// paceWindow is how long a measurement takes. Each look costs the other scheduler a cache miss.
	paceWindow = 2 * time.Microsecond
)

// A pace is what one scheduler has measured of another. The zero value is brisk.
type pace struct {
	slow bool
	// The start of the current window.
	since   int64
	moves   uint32
	stocked bool
}

// look reports whether to steal from a deque now and, if not, whether that is because its owner is getting on fast.
func (p *pace) look(spare *deque, now int64) (steal, hurrying bool) {
	elapsed := time.Duration(now - p.since)
	if elapsed < paceWindow && !p.slow {
		return false, false
	}
	moves, stocked := spare.glance()
	if elapsed >= paceWindow {
		hurrying = time.Duration(moves-p.moves)*briskMove > elapsed
		// Few moves show slow kernels only if there was work throughout the window.
		p.slow = !hurrying && (p.slow || p.stocked && stocked)
		p.since, p.moves, p.stocked = now, moves, stocked
	}
	return p.slow && stocked, hurrying
}
