package testjob

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/lockstep/lockstep/internal/gotest/fuzzing"
	"github.com/lockstep/lockstep/internal/gotest/tape"
	"github.com/lockstep/lockstep/internal/search"
)

// A Variation is one of the inputs that a search gives a test. Outside a search its Number is 0.
type Variation struct {
	Number int
	Seed   uint64
}

// Operations implements search.Input.
func (i *Input) Operations() int {
	count := i.Fuzzed.Operations()
	for _, each := range i.Draws {
		count += each.Operations()
	}
	return max(count, 1)
}

// Smaller yields inputs with simpler values.
func (i *Input) Smaller() iter.Seq[search.Input] {
	return func(yield func(search.Input) bool) {
		for arguments := range i.Fuzzed.Smaller() {
			smaller := *i
			smaller.Fuzzed = arguments
			if !yield(&smaller) {
				return
			}
		}
		for _, name := range slices.Sorted(maps.Keys(i.Draws)) {
			for draws := range i.Draws[name].Smaller() {
				smaller := *i
				smaller.Draws, smaller.Drawn = maps.Clone(i.Draws), nil
				smaller.Draws[name] = draws
				if !yield(&smaller) {
					return
				}
			}
		}
	}
}

// SimplerThan compares the values of two inputs of one test.
func (i *Input) SimplerThan(input search.Input) bool {
	other := input.(*Input)
	return cmp.Or(fuzzing.Compare(i.Fuzzed, other.Fuzzed), tape.Compare(i.allDraws(), other.allDraws())) < 0
}

func (i *Input) allDraws() tape.Tape {
	var all tape.Tape
	for _, name := range slices.Sorted(maps.Keys(i.Draws)) {
		all = append(all, i.Draws[name]...)
	}
	return all
}
