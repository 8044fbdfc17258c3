package exhaustive

import (
	"iter"
	"math/bits"

	"github.com/lockstep/lockstep/internal/search"
)

// mostThreads is the size of a threadSet.
const mostThreads = 64

type threadSet uint64

func only(thread search.ThreadID) threadSet { return 1 << uint(thread) }

func (s threadSet) has(thread search.ThreadID) bool { return s&only(thread) != 0 }

func (s threadSet) first() search.ThreadID {
	return search.ThreadID(bits.TrailingZeros64(uint64(s)))
}

func (s threadSet) all() iter.Seq[search.ThreadID] {
	return func(yield func(search.ThreadID) bool) {
		for s != 0 && yield(s.first()) {
			s &= s - 1
		}
	}
}

// A position is an index into the path, plus one so that 0 is "none".
type position int32

// A clock is a vector clock: for each thread, its last event that happens before.
type clock []position

func (c clock) includes(thread search.ThreadID, at position) bool {
	return int(thread) < len(c) && c[thread] >= at
}

func (c clock) join(other clock) clock {
	for thread, at := range other {
		if thread == len(c) {
			return append(c, other[thread:]...)
		}
		c[thread] = max(c[thread], at)
	}
	return c
}

func (c clock) with(thread search.ThreadID, at position) clock {
	for len(c) <= int(thread) {
		c = append(c, 0)
	}
	c[thread] = at
	return c
}
