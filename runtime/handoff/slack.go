package handoff

import (
	"runtime"

	"github.com/lockstep/lockstep/runtime/seam"
)

// When one side runs just behind the other, both work on the same cache lines, and every item costs
// several transfers between processors. Those take five times as long between some pairs of processors
// as between others. So a blocking call that finds the other side close ahead drops back, touching
// nothing that is shared, for about as long as the other side needs to use up its slots.
//
// It keeps the processor meanwhile. A yield takes the Go scheduler's lock, which is one more shared line.
const (
	// maxSlack is the most slots that the sides try to keep between them.
	maxSlack = 256
	// leastSlack is the fewest that repay a look before the pause. In a smaller ring that look only disturbs the other side.
	leastSlack = 16

	// Pauses are counted in turns of idle.
	shortPause   = 16  // between two looks for a request
	burstPause   = 104 // what the other side needs to fetch the lines, on distant processors
	turnsPerSlot = 8   // and to move an item

	// looksPerSpin is how often a side looks after a pause, for each time that it may yield.
	looksPerSpin = 8
	// mostSingles is how many items in a row must come alone to count as requests, which are not kept waiting.
	mostSingles = 8
	// maxRest is the most times in a row that a side does without pauses, after they were of no use.
	maxRest = 255
)

// A pacer is what one side has learned about the other.
type pacer struct {
	singles int
	// rest counts down the waits without a pause. It starts from lastRest, which doubles
	// each time that the other side stands still: that may be idle, or need this processor.
	rest, lastRest int
}

// keepSlack refreshes a side that has reached its limit. The caller meets any error again.
func (r *Ring[T]) keepSlack(side *cursor, refresh func() error) {
	if side.rest > 0 {
		side.rest--
		return
	}
	pause, enough := burstPause+turnsPerSlot*int(r.slack), max(r.slack, 1)
	requests := side.singles == mostSingles
	if requests {
		pause, enough = shortPause, 1
	}
	if requests || r.slack >= leastSlack {
		if _ = refresh(); side.ahead() >= enough {
			side.gained(side.ahead())
			return
		}
	}
	had := side.ahead()
	for look := 0; look < r.looks && (look == 0 || had == 0); look++ {
		idle(pause)
		if _ = refresh(); side.ahead() > had {
			side.gained(side.ahead())
			side.lastRest = 0
			return
		}
		pause = min(pause, burstPause)
	}
	side.gained(had)
	side.lastRest = min(2*side.lastRest+1, maxRest)
	side.rest = side.lastRest
}

// idle takes about four cycles a turn. An empty loop would take one or two, by where the linker puts it.
func idle(turns int) {
	seam.Spin()
	state := uint64(turns)
	for range turns {
		state *= state | 1
	}
	runtime.KeepAlive(state)
}

func (p *pacer) gained(slots uint64) {
	if p.singles = min(p.singles+1, mostSingles); slots > 1 {
		p.singles = 0
	}
}
