package execute

import (
	"github.com/lockstep/lockstep/internal/gotest/fuzzing"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/splitmix"
)

// A fuzzSearch tells a corpus what each run has reached: edges of the code, and orderings. An ordering is
// a pair of places at which two goroutines took steps on one object, one straight after the other.
// Its methods do nothing on nil.
type fuzzSearch struct {
	// corpus is nil until a run has told the seeds.
	corpus *fuzzing.Corpus

	// lastSteps, by object, and orderings, which counts each, are of the run in hand.
	lastSteps map[search.ObjectID]lastStep
	orderings map[uint64]int
	features  []fuzzing.Feature
}

type lastStep struct {
	thread search.ThreadID
	site   uintptr
}

func newFuzzSearch() *fuzzSearch {
	return &fuzzSearch{lastSteps: map[search.ObjectID]lastStep{}, orderings: map[uint64]int{}}
}

func (f *fuzzSearch) step(id search.ThreadID, op *search.Op) {
	if f == nil || op.Object == 0 {
		return
	}
	if last, found := f.lastSteps[op.Object]; found && last.thread != id {
		f.orderings[splitmix.Mix(uint64(last.site)<<32+uint64(op.Site))]++
	}
	f.lastSteps[op.Object] = lastStep{id, op.Site}
}

// learn comes at the end of a run.
func (f *fuzzSearch) learn(r *run) {
	if f == nil || r.arguments == nil {
		return
	}
	if f.corpus == nil {
		f.corpus = fuzzing.NewCorpus(r.seeds)
	}
	f.features = f.features[:0]
	coverage := r.machine.Coverage()
	for i, edge := range coverage.Edges {
		f.features = append(f.features, fuzzing.FeatureOf(uint64(edge), int(coverage.Counts[i])))
	}
	for ordering, count := range f.orderings {
		f.features = append(f.features, fuzzing.FeatureOf(ordering, count))
	}
	clear(f.lastSteps)
	clear(f.orderings)
	if f.corpus.Offer(r.arguments, f.features) {
		f.corpus.Learn(r.machine.Compared())
	}
}
