// Package guide chooses inputs by what earlier ones reached. It keeps the cheapest input for each feature of a
// run, and returns to those whose features are rare, as FairFuzz does with branches (Lemieux and Sen, ASE 2018).
//
// Only the equality of features matters, and nothing here depends on time or on the order of a map,
// so the same calls give the same answers.
package guide

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/lockstep/lockstep/internal/search"
)

const (
	// The share of cases that start from a kept input grows towards a half, and is a quarter after so many.
	// Fresh cases find more at first, and only they reach far from what is known.
	casesToLearn = 500
	mostChanges  = 5
	// candidates is how many features are drawn, of which the rarest is pursued.
	candidates = 128
	// usualSteps is the length of a run above which an input counts as costly.
	usualSteps = 1500
	// mostSteps is the length above which it is not kept, since it would get too few schedules.
	mostSteps = 10_000
)

// A Corpus is the inputs that a search has kept. Its size is bounded by the features that the program has.
// The zero value is empty.
type Corpus struct {
	index    map[uint64]int32
	features []feature
	// singles counts the features that only one case has reached.
	singles int
	cases   int
}

type feature struct {
	kept    *kept
	witness search.Schedule
	// hits counts the cases that reached it, and tries those that were made for it.
	hits, tries int
}

type kept struct {
	input search.Input
	steps int
}

// effort is what has gone into a feature, or would with one more case. The least is the most promising.
func (f *feature) effort() int { return (f.hits + f.tries) * max(f.kept.steps, usualSteps) }

// Learn takes in a case that reached distinct features in runs of about so many steps.
// It calls input only if that is to be kept.
func (c *Corpus) Learn(features []search.Feature, steps int, input func() search.Input) {
	if steps > mostSteps {
		return
	}
	if c.index == nil {
		c.index = map[uint64]int32{}
	}
	c.cases++
	var candidate *kept
	for _, each := range features {
		at, known := c.index[each.ID]
		if !known {
			at = int32(len(c.features))
			c.index[each.ID], c.features = at, append(c.features, feature{})
		}
		reached := &c.features[at]
		reached.hits++
		switch reached.hits {
		case 1:
			c.singles++
		case 2:
			c.singles--
		}
		// Only a clear gain replaces an input, or the corpus would follow the noise of schedules.
		if !known || 2*steps < reached.kept.steps {
			if candidate == nil {
				candidate = &kept{input(), steps}
			}
			reached.kept, reached.witness = candidate, each.Witness
		}
	}
}

// Next plans the case of a seed.
func (c *Corpus) Next(seed uint64) Plan {
	random := rand.New(rand.NewPCG(seed, 0))
	if len(c.features) == 0 || random.IntN(2*(c.cases+casesToLearn)) >= c.cases {
		return Plan{Seed: seed}
	}
	draw := func() *feature { return &c.features[random.IntN(len(c.features))] }
	rarest := draw()
	for range candidates - 1 {
		if other := draw(); other.effort() < rarest.effort() {
			rarest = other
		}
	}
	rarest.tries++
	plan := Plan{Seed: seed, Parent: rarest.kept.input}
	if random.IntN(2) == 0 {
		plan.Witness = rarest.witness
		return plan
	}
	plan.changes = 1 + random.IntN(mostChanges)
	if random.IntN(2) == 0 {
		plan.donor = draw().kept.input
	}
	return plan
}

// Inputs lists those kept, the most promising first.
func (c *Corpus) Inputs() []search.Input {
	features := slices.Clone(c.features)
	slices.SortStableFunc(features, func(a, b feature) int { return cmp.Compare(a.effort(), b.effort()) })
	var inputs []search.Input
	listed := map[*kept]bool{}
	for _, each := range features {
		if !listed[each.kept] {
			listed[each.kept], inputs = true, append(inputs, each.kept.input)
		}
	}
	return inputs
}

// Shares says what part of their time the searches that have these corpora should each get.
//
// The features seen just once estimate how many new ones the same effort again would find (Good, 1953). Half
// of the time goes by that. The rest is shared evenly, since features do not tell of every bug.
func Shares(corpora []*Corpus) []float64 {
	total := 0
	for _, each := range corpora {
		total += each.singles + 1
	}
	shares := make([]float64, len(corpora))
	for i, each := range corpora {
		shares[i] = (float64(each.singles+1)/float64(total) + 1/float64(len(corpora))) / 2
	}
	return shares
}
