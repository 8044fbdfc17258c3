package shrink

import (
	"slices"

	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/search"
)

// A failure at the end of a long run comes after thousands of switches that have no part in it. Turns cannot
// lose those, since they count steps, and any edit moves all that follows. An anchor names a switch by its place
// in the code instead.

// rareVisits is how often a thread may have come to a place for a switch there to be an anchor.
const rareVisits = 8

// A place is an operation of one thread.
type place struct {
	thread search.ThreadID
	kind   opcode.Kind
	site   uintptr
}

// A visit is one arrival at a place, counted from 1.
type visit struct {
	place
	number int
}

// An anchor is a pick of another thread, or a delay, although the last thread could have gone on.
type anchor struct {
	at visit
	to search.ThreadID
}

// visits counts arrivals.
type visits map[place]int

// UsesSites asks the executor for call sites.
func (visits) UsesSites() {}

func (v visits) arrive(state *search.State) visit {
	next := &state.Threads[state.Last.Thread].Next
	at := place{state.Last.Thread, next.Kind, next.Site}
	v[at]++
	return visit{at, v[at]}
}

// An anchorFinder follows a schedule, and notes its anchors and choices.
type anchorFinder struct {
	search.Replay
	visits
	anchors []anchor
	choices map[int][]int // by the number to choose among
}

func (f *anchorFinder) Pick(state *search.State) search.ThreadID {
	at, picked := f.arrive(state), f.Replay.Pick(state)
	if state.LastEnabled && picked != state.Last.Thread && at.number <= rareVisits {
		f.anchors = append(f.anchors, anchor{at, picked})
	}
	return picked
}

func (f *anchorFinder) Choose(state *search.State, n int) int {
	choice := f.Replay.Choose(state, n)
	f.choices[n] = append(f.choices[n], choice)
	return choice
}

// An anchored strategy switches only at its anchors, and where a thread blocks or yields.
type anchored struct {
	visits
	anchors []anchor
	choices map[int][]int
	chosen  map[int]int
	// highest makes every choice after the first few the last value. That keeps a waiting thread waiting.
	highest bool
	// left has the threads that were switched away from, which run only when no other can.
	left []search.ThreadID
}

func (a *anchored) Pick(state *search.State) search.ThreadID {
	at := a.arrive(state)
	if index := slices.IndexFunc(a.anchors, func(each anchor) bool { return each.at == at }); index >= 0 {
		to := a.anchors[index].to
		if to == search.Delay && state.CanDelay || slices.Contains(state.Enabled, to) {
			a.left = append(a.left, at.thread)
			return to
		}
	}
	if state.LastEnabled && at.kind != opcode.Yield {
		return at.thread
	}
	for _, thread := range state.Enabled {
		if at.kind != opcode.Yield && !slices.Contains(a.left, thread) {
			return thread
		}
	}
	return state.Unpreempted()
}

func (a *anchored) Choose(state *search.State, n int) int {
	known := a.choices[n]
	if len(known) == 0 || a.highest && state.Step > rareVisits {
		return n - 1
	}
	a.chosen[n]++
	return known[min(a.chosen[n], len(known))-1]
}

// keepLastSwitches tries a long run with only its last few anchors, and then drops those one by one.
func (s *shrinker) keepLastSwitches() {
	const mostAnchors = 64
	if s.best.Schedule.Preemptions() <= 1 || s.spent() {
		return
	}
	finder := &anchorFinder{visits: visits{}, choices: map[int][]int{}}
	finder.Schedule = s.best.Schedule
	if whole, _ := s.run(s.best.Input, finder); whole.Steps < longSchedule {
		return
	}
	for length := 1; length <= mostAnchors; length *= 2 {
		kept := finder.anchors[max(0, len(finder.anchors)-length):]
		for _, highest := range []bool{true, false} {
			try := func(anchors []anchor) bool {
				return s.trySchedule(&anchored{
					visits: visits{}, anchors: anchors, choices: finder.choices,
					chosen: map[int]int{}, highest: highest,
				})
			}
			if !try(kept) {
				continue
			}
			for i := len(kept) - 1; i >= 0; i-- {
				if fewer := slices.Delete(slices.Clone(kept), i, i+1); try(fewer) {
					kept = fewer
				}
			}
			return
		}
		if length >= len(finder.anchors) {
			return
		}
	}
}
