package strategy

import (
	"slices"

	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/search"
)

// A siteID numbers call sites in the order they were first seen. Unlike threads
// and objects, a site means the same in every run of a program.
type siteID int32

// initial stands for whatever wrote an object before the run had two threads.
const initial siteID = 0

// A pair says that the operation at one site saw what was written at another.
type pair struct{ read, write siteID }

type site struct {
	kind opcode.Kind
	// family leads towards the one site that stands for all that have shared an object.
	family siteID
	// visits counts this run's arrivals, and mostVisits those of any run.
	visits, mostVisits int
	// sources lists the sites that this one has read from.
	sources []siteID
	// meetings is kept only with features.
	meetings []meeting
	// key is the same for this site in the runs of any input.
	key uintptr
	// kin is the last site that it was found to share an object with.
	kin siteID
}

// sites is what guided runs have learnt about a program, and where this run stands.
type sites struct {
	numbers map[uintptr]siteID
	// recent answers most lookups of numbers, which are made at every step.
	recent [512]numbered
	all    []site
	pairs  int // distinct ones seen

	next    []siteID // by thread
	objects []objectSites
	// last is the site of the step just taken, and lastSource the write that it saw.
	last, lastSource siteID

	features *features // nil unless they are kept
}

type numbered struct {
	key uintptr
	id  siteID
}

type objectSites struct {
	writer, user  siteID
	writingThread search.ThreadID
}

func (s *sites) beginRun() {
	if s.numbers == nil {
		s.numbers, s.all = make(map[uintptr]siteID, 64), make([]site, 1, 64)
	}
	for i := range s.all {
		s.all[i].visits = 0
	}
	s.next, s.objects = s.next[:0], s.objects[:0]
}

func (s *sites) observe(state *search.State) {
	known := len(s.next)
	for thread := known; thread < len(state.Threads); thread++ {
		s.next = append(s.next, s.arrive(&state.Threads[thread].Next))
	}
	thread := state.Last.Thread
	s.last = initial
	if int(thread) >= known || state.Delayed {
		return
	}
	s.last = s.next[thread]
	var writer search.ThreadID
	if state.Last.Object != 0 {
		writer = s.access(&state.Last)
	}
	if state.Threads[thread].Done {
		return
	}
	next := s.arrive(&state.Threads[thread].Next)
	s.next[thread] = next
	if s.features != nil {
		s.noteStep(state, writer, next)
	}
}

func (s *sites) arrive(op *search.Op) siteID {
	// With the kind mixed in, a run that is given no sites still tells kinds apart.
	key := op.Site*64 + uintptr(op.Kind)
	cached := &s.recent[uint64(key)*0x9e3779b97f4a7c15>>55]
	if cached.key != key || cached.id == initial {
		*cached = numbered{key, s.number(key, op.Kind)}
	}
	id := cached.id
	site := &s.all[id]
	site.visits++
	site.mostVisits = max(site.mostVisits, site.visits)
	return id
}

func (s *sites) number(key uintptr, kind opcode.Kind) siteID {
	id, known := s.numbers[key]
	if !known {
		id = siteID(len(s.all))
		s.numbers[key], s.all = id, append(s.all, site{kind: kind, family: id, key: key})
	}
	return id
}

// access returns the thread that had written the object last.
func (s *sites) access(event *search.Event) (writer search.ThreadID) {
	for len(s.objects) <= int(event.Object) {
		s.objects = append(s.objects, objectSites{})
	}
	object := &s.objects[event.Object]
	site := &s.all[s.last]
	if object.user != site.kin && object.user != initial && object.user != s.last {
		s.all[s.familyOf(s.last)].family, site.kin = s.familyOf(object.user), object.user
	}
	object.user, s.lastSource = s.last, object.writer
	if reads(event.Kind) && !slices.Contains(site.sources, object.writer) {
		site.sources = append(site.sources, object.writer)
		s.pairs++
	}
	writer = object.writingThread
	if !event.ReadOnly {
		object.writer, object.writingThread = s.last, event.Thread
	}
	return writer
}

func (s *sites) seen(p pair) bool { return slices.Contains(s.all[p.read].sources, p.write) }

func (s *sites) familyOf(id siteID) siteID {
	for s.all[id].family != id {
		s.all[id].family = s.all[s.all[id].family].family
		id = s.all[id].family
	}
	return id
}

func (s *sites) writerOf(object search.ObjectID) siteID {
	if int(object) >= len(s.objects) {
		return initial
	}
	return s.objects[object].writer
}

// reads reports whether what an operation does depends on the write before it.
func reads(kind opcode.Kind) bool {
	switch kind {
	case opcode.Store, opcode.Unlock, opcode.ReadUnlock, opcode.Unpark, opcode.GroupAdd, opcode.Cancel:
		return false
	default:
		return hasObject(kind)
	}
}

func writes(kind opcode.Kind) bool {
	return hasObject(kind) && kind != opcode.Load && kind != opcode.Read
}

func hasObject(kind opcode.Kind) bool { return kind >= opcode.Load }
