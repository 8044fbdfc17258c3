package fuzzing

import (
	"math/bits"
	"math/rand/v2"
	"slices"
)

// Bounds on a corpus's memory.
const (
	mostKeptBytes = 64 << 20
	mostConstants = 4096
)

// A Corpus has the arguments that are worth mutating.
type Corpus struct {
	// seeds have yet to be run as they are.
	seeds     []Arguments
	kept      []Arguments
	keptBytes int
	reached   map[Feature]bool
	// constants are what the program has compared its data with.
	constants [][]byte
	isKnown   map[string]bool
}

// A Feature is something that a run can reach, together with roughly how often it did.
type Feature uint64

// FeatureOf numbers what was reached count times. Counts up to 4 differ, and after that only their powers of two.
func FeatureOf(what uint64, count int) Feature {
	return Feature(what<<8 | uint64(min(count, 3+bits.Len(uint(count)>>2))))
}

// NewCorpus takes the first seed to be running.
func NewCorpus(seeds []Arguments) *Corpus {
	return &Corpus{
		seeds: seeds[1:], kept: slices.Clone(seeds), reached: map[Feature]bool{}, isKnown: map[string]bool{},
	}
}

// Next returns each seed in turn, and then mutations.
func (c *Corpus) Next(seed uint64) Arguments {
	if len(c.seeds) > 0 {
		next := c.seeds[0]
		c.seeds = c.seeds[1:]
		return next
	}
	m := mutator{Corpus: c, Rand: rand.New(rand.NewPCG(seed, 0))}
	// What was kept last has had the fewest mutations, and is often the way further in.
	const recent = 4
	from := c.kept
	if m.IntN(2) == 0 {
		from = from[max(0, len(from)-recent):]
	}
	// In a long input, most mutations fall where they change nothing.
	return m.mutate(slices.MinFunc([]Arguments{pick(m, from), pick(m, from)}, Compare))
}

// Offer keeps a run's arguments if it reached something new, and reports whether it did.
func (c *Corpus) Offer(arguments Arguments, features []Feature) bool {
	known := len(c.reached)
	for _, each := range features {
		if !c.reached[each] {
			c.reached[each] = true
		}
	}
	if len(c.reached) == known {
		return false
	}
	// Several schedules of the same arguments may each reach something.
	if Compare(arguments, c.kept[len(c.kept)-1]) != 0 && c.keptBytes < mostKeptBytes {
		c.kept = append(c.kept, arguments)
		c.keptBytes += arguments.Operations()
	}
	return true
}

// Learn adds constants for mutations to use.
func (c *Corpus) Learn(constants [][]byte) {
	for _, each := range constants {
		if len(each) > 0 && !c.isKnown[string(each)] && len(c.constants) < mostConstants {
			c.isKnown[string(each)] = true
			c.constants = append(c.constants, each)
		}
	}
}
