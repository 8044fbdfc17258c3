package engine

import "pgregory.net/rapid"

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
	return &dice{draw: draw, state: scramble(draw()) + scramble(draw()+1)*3 + scramble(draw()+2)*5}
}

// fixed returns dice that draw no more, for workloads with a choice or more for each of many tasks.
func (d *dice) fixed() *dice {
	return &dice{draw: func() uint64 { return 0 }, state: scramble(d.state + d.draw())}
}

func scramble(word uint64) uint64 {
	word = (word ^ word>>30) * 0xbf58476d1ce4e5b9
	word = (word ^ word>>27) * 0x94d049bb133111eb
	return word ^ word>>31
}

// below returns a number from 0 to limit-1.
func (d *dice) below(limit int) int {
	d.state += 0x9e3779b97f4a7c15
	return int(scramble(d.state+d.draw()) % uint64(limit))
}

func (d *dice) between(least, most int) int { return least + d.below(most-least+1) }

// chance is true that often in a hundred. At 0 and 100 it draws nothing.
func (d *dice) chance(percent int) bool {
	return percent >= 100 || percent > 0 && d.below(100) < percent
}

func pick[T any](d *dice, choices ...T) T { return choices[d.below(len(choices))] }

// sometimes switches a feature on in that many cases in a hundred, at one of the rates.
func (d *dice) sometimes(percent int, rates ...int) int {
	if d.chance(percent) {
		return pick(d, rates...)
	}
	return 0
}
