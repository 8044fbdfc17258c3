package native

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"
)

// This file judges litmus tests by the axioms of RC11 (Lahav, Vafeiadis, Kang, Hur and Dreyer, PLDI 2017), with
// C++20's release sequences. That is C++20's model, less the outcomes in which a read depends on its own future.

// An order is a std::memory_order.
type order int

const (
	relaxed        order = 0
	acquire        order = 2
	release        order = 3
	acquireRelease order = 4
	sequential     order = 5
)

// An instruction is a read (R), a write (W), an exchange (U) or a fence (F).
type instruction struct {
	thread         int
	kind, location byte
	order          order
	value          int
}

func (i instruction) reads() bool    { return i.kind == 'R' || i.kind == 'U' }
func (i instruction) writes() bool   { return i.kind == 'W' || i.kind == 'U' }
func (i instruction) isFence() bool  { return i.kind == 'F' }
func (i instruction) acquires() bool { return i.order == acquire || i.order >= acquireRelease }
func (i instruction) releases() bool { return i.order >= release }

// A litmus has its instructions by thread, and in each in the program's order.
type litmus []instruction

// A relation has a bit for each pair of instructions.
type relation [16]uint16

func (r relation) has(from, to int) bool { return r[from]>>to&1 != 0 }

func (r relation) or(others ...relation) relation {
	for _, other := range others {
		for from := range r {
			r[from] |= other[from]
		}
	}
	return r
}

func (r relation) and(other relation) relation {
	for from := range r {
		r[from] &= other[from]
	}
	return r
}

// then composes relations.
func (r relation) then(others ...relation) relation {
	for _, other := range others {
		var composed relation
		for from := range r {
			for via := 0; r[from]>>via != 0; via++ {
				if r.has(from, via) {
					composed[from] |= other[via]
				}
			}
		}
		r = composed
	}
	return r
}

func (r relation) transitive() relation {
	for wider := r.or(r.then(r)); wider != r; wider = r.or(r.then(r)) {
		r = wider
	}
	return r
}

func (r relation) irreflexive() bool {
	for each := range r {
		if r.has(each, each) {
			return false
		}
	}
	return true
}

func (l litmus) pairs(related func(from, to int) bool) (r relation) {
	for from := range l {
		for to := range l {
			if related(from, to) {
				r[from] |= 1 << to
			}
		}
	}
	return r
}

// only relates each instruction that passes a test to itself.
func (l litmus) only(test func(instruction) bool) relation {
	return l.pairs(func(from, to int) bool { return from == to && test(l[from]) })
}

// An execution gives each write its place among those to its location, counted
// from 1, and each read the place of the write that it reads. 0 is the initial value.
type execution struct{ writes, reads [len(relation{})]int }

func (l litmus) isConsistent(e execution) bool {
	sameLocation := l.pairs(func(a, b int) bool {
		return !l[a].isFence() && !l[b].isFence() && l[a].location == l[b].location
	})
	onLocation := func(related func(a, b int) bool) relation { return l.pairs(related).and(sameLocation) }
	program := l.pairs(func(a, b int) bool { return a < b && l[a].thread == l[b].thread })
	readsFrom := onLocation(func(a, b int) bool { return l[a].writes() && l[b].reads() && e.writes[a] == e.reads[b] })
	modification := onLocation(func(a, b int) bool { return l[a].writes() && e.writes[a] < e.writes[b] })
	readsBefore := onLocation(func(a, b int) bool { return a != b && l[a].reads() && e.reads[a] < e.writes[b] })
	coherence := readsFrom.or(modification, readsBefore).transitive()

	same, fences := l.only(func(instruction) bool { return true }), l.only(instruction.isFence)
	synchronizes := l.only(instruction.releases).then(
		same.or(fences.then(program)), readsFrom.transitive(), same.or(program.then(fences)), l.only(instruction.acquires))
	happens := program.or(synchronizes).transitive()

	elsewhere := l.pairs(func(a, b int) bool { return program.has(a, b) && !sameLocation.has(a, b) })
	before := program.or(elsewhere.then(happens, elsewhere), happens.and(sameLocation), modification, readsBefore)
	ordered := l.only(func(i instruction) bool { return i.order == sequential })
	orderedFences := ordered.and(fences)
	total := ordered.or(orderedFences.then(happens)).then(before, ordered.or(happens.then(orderedFences))).or(
		orderedFences.then(happens.or(happens.then(coherence, happens)), orderedFences))

	return happens.then(same.or(coherence)).irreflexive() && total.transitive().irreflexive() &&
		program.or(readsFrom).transitive().irreflexive()
}

func (l litmus) writesTo(location byte) (indexes []int) {
	for index, each := range l {
		if each.writes() && each.location == location {
			indexes = append(indexes, index)
		}
	}
	return indexes
}

// executions yields every way to complete e from an instruction on. An exchange reads the write just before its own.
func (l litmus) executions(e execution, from int) iter.Seq[execution] {
	return func(yield func(execution) bool) {
		if from == len(l) {
			yield(e)
			return
		}
		next, rivals := l[from], l.writesTo(l[from].location)
		for place := range len(rivals) + 1 {
			isTaken := slices.ContainsFunc(rivals, func(rival int) bool { return rival < from && e.writes[rival] == place })
			switch {
			case next.isFence() && place > 0, next.writes() && (place == 0 || isTaken):
				continue
			case next.writes():
				e.writes[from], e.reads[from] = place, place-1
			default:
				e.reads[from] = place
			}
			for whole := range l.executions(e, from+1) {
				if !yield(whole) {
					return
				}
			}
		}
	}
}

// outcomeOf gives what testdata/litmus.cpp would print.
func (l litmus) outcomeOf(e execution) string {
	var values []string
	add := func(location byte, place int) {
		value := 0
		for _, write := range l.writesTo(location) {
			if e.writes[write] == place {
				value = l[write].value
			}
		}
		values = append(values, fmt.Sprint(value))
	}
	for index, each := range l {
		if each.reads() {
			add(each.location, e.reads[index])
		}
	}
	add('x', len(l.writesTo('x')))
	add('y', len(l.writesTo('y')))
	return strings.Join(values, " ")
}

func (l litmus) allowed() map[string]bool {
	outcomes := map[string]bool{}
	for each := range l.executions(execution{}, 0) {
		if l.isConsistent(each) {
			outcomes[l.outcomeOf(each)] = true
		}
	}
	return outcomes
}

func TestTheAxiomsGiveTheKnownAnswers(t *testing.T) {
	for _, known := range []struct {
		test, outcome string
		allowed       bool
	}{
		{"Wx0 Wy3 | Ry2 Rx0", "2 0 1 2", false},
		{"Wx0 Wy3 | Ry0 Rx0", "2 0 1 2", true},
		{"Wx0 Fx3 Wy0 | Ry0 Fx2 Rx0", "2 0 1 2", false},
		{"Wx0 Wy3 | Uy0 | Ry2 Rx0", "2 3 0 1 3", false},
		{"Wx0 Wy3 | Wy0 | Ry2 Rx0", "3 0 1 3", true},
		{"Wx5 Ry5 | Wy5 Rx5", "0 0 1 2", false},
		{"Wx5 Ry5 | Wy5 Rx2", "0 0 1 2", true},
		{"Wx0 Fx5 Ry0 | Wy0 Fx5 Rx0", "0 0 1 2", false},
		{"Wx0 Fx4 Ry0 | Wy0 Fx4 Rx0", "0 0 1 2", true},
		{"Wx5 | Wy5 | Rx5 Ry5 | Ry5 Rx5", "1 0 2 0 1 2", false},
		{"Wx3 | Wy3 | Rx2 Ry2 | Ry2 Rx2", "1 0 2 0 1 2", true},
		{"Wx0 | Rx0 Rx0", "1 0 1 0", false},
		{"Ux0 | Ux0", "0 0 1 0", false},
		{"Wx0 Wy0 | Wy0 Wx0", "1 3", true},
		{"Wx5 Wy5 | Wy5 Wx5", "1 3", false},
	} {
		if got := parseLitmus(known.test).allowed()[known.outcome]; got != known.allowed {
			t.Errorf("%s: allowed[%s] = %v", known.test, known.outcome, got)
		}
	}
}
