package engine

import (
	"github.com/lockstep/lockstep/runtime/ringheap"
	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
)

// closePolls is how often a walker looks at another track before it first yields its processor.
const closePolls = 512

// tracks serve one split walk at a time, since it needs every scheduler.
type tracks struct {
	taken   atomic.Bool
	claimed atomic.Uint64 // a bit for each track that has a walker
	each    []track
	// histories is the submitter's, and nil where walks are never split. A tag does not keep its Definition alive.
	histories map[ringheap.Tag]*history
}

type track struct {
	_      [2]cacheLine // processors fetch lines in pairs
	cursor cursor
	_      [2]cacheLine

	// The walker's own.
	passed int32
	ahead  []stop
	seen   []int32 // each track's cursor, when last read
}

func (all *tracks) configure(config *Config) {
	if !config.runsOneKernel() || config.takers() == 1 || config.Spins == 0 {
		return
	}
	all.each, all.histories = make([]track, config.takers()), map[ringheap.Tag]*history{}
	for index := range all.each {
		all.each[index].seen = make([]int32, len(all.each), len(all.each)+len(cacheLine{}))
	}
}

// split issues a ticket for each track of a launch, if that is likely to pay, and reports whether it did.
func (a *actor) split(t *task) bool {
	known, all := t.walk.history, &a.run.engine.tracks
	if known == nil {
		return false
	}
	t.walk.began = seam.Nanotime()
	if !known.worthSplitting.Load() || !all.taken.CompareAndSwap(false, true) {
		return false
	}
	if known.timetable == nil {
		known.timetable = newTimetable(t.definition, len(all.each))
	}
	if !known.timetable.even || t.walk.began < known.pauseEnd {
		all.taken.Store(false)
		return false
	}
	t.walk.timetable = known.timetable
	t.walk.holds.Store(int32(len(all.each)))
	all.claimed.Store(0)
	for index := range all.each {
		each := &all.each[index]
		each.cursor.Store(0)
		each.passed, each.ahead = 0, known.timetable.stops[index]
		clear(each.seen)
		a.fresh = append(a.fresh, ticket{task: t, node: anyTrack})
	}
	return true
}

// claim finds a walker its track. It prefers the same one each time, so that nodes find their data in its cache.
func (all *tracks) claim(scheduler int) *track {
	for index := scheduler; ; index = (index + 1) % len(all.each) {
		if bit := uint64(1) << index; all.claimed.Or(bit)&bit == 0 {
			return &all.each[index]
		}
	}
}

// followTrack holds the next node of the held track, or leaves the track at its end or where it is cut.
// It reports false if it has to wait for another track.
func (s *scheduler) followTrack(held *job) bool {
	t, next := held.task, &s.track.ahead[0]
	awaited := s.track.mustWait(next.waits, s.run.engine.tracks.each)
	for polls := min(s.config.Spins, closePolls); awaited != nil && polls > 0 && s.spins == 0; polls-- {
		seam.Spin()
		awaited = s.track.mustWait(next.waits, s.run.engine.tracks.each)
	}
	switch {
	case awaited == nil && next.node != endOfTrack:
		s.hold(ticket{task: t, node: next.node, route: Split})
	case awaited == nil || *awaited&frozen != 0: // after a cut, the node is left to its join counter
		held.task = nil
		s.leave(t)
	default:
		return false
	}
	return true
}

// mustWait returns the cursor, as just read, of a track that has yet to pass one of those places, or nil.
func (own *track) mustWait(waits []place, all []track) *int32 {
	for _, awaited := range waits {
		seen := &own.seen[awaited.track]
		if *seen&^frozen > awaited.position {
			continue
		}
		if *seen = all[awaited.track].cursor.Load(); *seen&^frozen <= awaited.position {
			return seen
		}
	}
	return nil
}

func (own *track) pass() bool {
	if !own.cursor.CompareAndSwap(own.passed, own.passed+1) {
		return false
	}
	own.passed++
	own.ahead = own.ahead[1:]
	return true
}

// cutTracks is the part of cut for a split walk. A node in a walker's hand stays
// there only if the cursors have passed all that it waits for, which the walker sees too.
func (s *scheduler) cutTracks(t *task, firstTicket int) {
	table, all := t.walk.timetable, s.run.engine.tracks.each
	s.cursors = s.cursors[:0]
	for index := range all {
		s.cursors = append(s.cursors, all[index].cursor.Or(frozen))
	}
	for index, stops := range table.stops {
		for _, passed := range stops[:s.cursors[index]] {
			s.count(t, passed.node)
		}
	}
	s.withdraw(firstTicket, func(node int32) bool { return table.reached(node, s.cursors) })
}
