package engine

import (
	"math"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/search/splitmix"
	"github.com/lockstep/lockstep/properties/internal/edge"
)

// dice makes even choices. rapid's own lean towards small numbers, which helps
// its shrinker but would starve the last entries of every table here.
type dice struct {
	draw  func() uint64
	state uint64
}

var anyWord = rapid.Uint64()

// rapidDice draws once for each choice, so a fuzzer that changes one word changes one choice.
func rapidDice(t *rapid.T) *dice {
	draw := func() uint64 { return anyWord.Draw(t, "") }
	return &dice{draw: draw, state: splitmix.Mix(draw()) + splitmix.Mix(draw()+1)*3 + splitmix.Mix(draw()+2)*5}
}

// fixed returns dice that draw no more, for workloads with a choice or more for each of many tasks.
func (d *dice) fixed() *dice {
	return &dice{draw: func() uint64 { return 0 }, state: splitmix.Mix(d.state + d.draw())}
}

// below returns a number from 0 to limit-1.
func (d *dice) below(limit int) int {
	d.state += splitmix.Step
	return int(splitmix.Mix(d.state+d.draw()) % uint64(limit))
}

func (d *dice) between(least, most int) int { return least + d.below(most-least+1) }

// chance is true that often in a hundred. At 0 and 100 it draws nothing.
func (d *dice) chance(percent int) bool {
	return percent >= 100 || percent > 0 && d.below(100) < percent
}

// edge returns a size just around a power of two from least to most.
func (d *dice) edge(least, most int) int {
	return edge.Near(uint64(d.below(math.MaxInt32)), least, most)
}

func pick[T any](d *dice, choices ...T) T { return choices[d.below(len(choices))] }

// sometimes switches a feature on in that many cases in a hundred, at one of the rates.
func (d *dice) sometimes(percent int, rates ...int) int {
	if d.chance(percent) {
		return pick(d, rates...)
	}
	return 0
}
