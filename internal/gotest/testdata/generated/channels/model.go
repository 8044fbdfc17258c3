package channels

import (
	"fmt"
	"slices"
)

// A state is a program part of the way through. Its slices are never changed in place.
type state struct {
	Program
	next    [4]int
	logs    [4]string
	buffers [3][]int
	closed  [3]bool
	counter int
	// waiting has the goroutines that are blocked, the first to block first.
	waiting []int
}

// Outcomes has all that Run may return, found by trying every order of the operations.
func (p Program) Outcomes() map[string]bool {
	outcomes := map[string]bool{}
	state{Program: p}.explore(outcomes)
	return outcomes
}

func (s state) explore(outcomes map[string]bool) {
	isStuck := true
	for goroutine, script := range s.scripts {
		if s.next[goroutine] < len(script) && !slices.Contains(s.waiting, goroutine) {
			isStuck = false
			for _, after := range s.step(goroutine) {
				after.explore(outcomes)
			}
		}
	}
	if isStuck {
		outcomes[fmt.Sprintf("%q", s.logs[:len(s.scripts)])] = true
	}
}

func (s state) operation(goroutine int) operation { return s.scripts[goroutine][s.next[goroutine]] }

func (s state) finish(goroutine int, seen string) state {
	s.next[goroutine]++
	s.logs[goroutine] += seen + ";"
	s.waiting = slices.DeleteFunc(slices.Clone(s.waiting), func(each int) bool { return each == goroutine })
	return s
}

func (s state) step(goroutine int) []state {
	next := s.operation(goroutine)
	seen, channel := "ok", next.cases[0].channel
	switch next.kind {
	case send, receive, choose:
		return s.communicate(goroutine, next)
	case closes:
		if s.closed[channel] {
			seen = "panic"
		}
		s = s.close(channel)
	case cancel:
		s = s.close(done)
	case length:
		seen = fmt.Sprint(len(s.buffers[channel]))
	case askErr:
		seen = fmt.Sprint(s.closed[done])
	case add:
		s.counter++
		seen = fmt.Sprint(s.counter)
	case load:
		seen = fmt.Sprint(s.counter)
	}
	return []state{s.finish(goroutine, seen)}
}

// waiter is the goroutine that has waited longest in a case, or -1.
func (s state) waiter(in selectCase) int {
	for _, goroutine := range s.waiting {
		if slices.Contains(s.operation(goroutine).cases, in) {
			return goroutine
		}
	}
	return -1
}

func (s state) close(channel int) state {
	s.closed[channel] = true
	for sends, seen := range map[bool]string{true: "panic", false: received(channel, 0)} {
		for s.waiter(selectCase{channel, sends}) >= 0 {
			s = s.finish(s.waiter(selectCase{channel, sends}), seen)
		}
	}
	return s
}

func (s state) communicate(goroutine int, next operation) (states []state) {
	for _, each := range next.cases {
		if after, isReady := s.take(goroutine, each); isReady {
			states = append(states, after)
		}
	}
	switch {
	case states != nil:
		return states
	case next.hasDefault:
		return []state{s.finish(goroutine, "default")}
	}
	s.waiting = append(slices.Clip(s.waiting), goroutine)
	return []state{s}
}

func (s state) take(goroutine int, taken selectCase) (_ state, isReady bool) {
	channel := taken.channel
	buffer, partner := slices.Clip(s.buffers[channel]), s.waiter(selectCase{channel, !taken.sends})
	switch {
	case taken.sends && s.closed[channel]:
		return s.finish(goroutine, "panic"), true
	case taken.sends && partner >= 0:
		return s.finish(goroutine, sent(channel)).finish(partner, received(channel, goroutine+1)), true
	case taken.sends:
		s.buffers[channel] = append(buffer, goroutine+1)
		return s.finish(goroutine, sent(channel)), len(buffer) < s.capacities[channel]
	case partner >= 0:
		buffer, s = append(buffer, partner+1), s.finish(partner, sent(channel))
	case len(buffer) == 0:
		return s.finish(goroutine, received(channel, 0)), s.closed[channel]
	}
	s.buffers[channel] = buffer[1:]
	return s.finish(goroutine, received(channel, buffer[0])), true
}
