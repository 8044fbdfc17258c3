package strategy

import "math/bits"

// dice is SplitMix64 (Steele, Lea and Flood, OOPSLA 2014): one word of state, so
// that seeding costs nothing, and the same numbers in every version of Go.
type dice struct{ state uint64 }

func (d *dice) next() uint64 {
	d.state += 0x9e3779b97f4a7c15
	mixed := (d.state ^ d.state>>30) * 0xbf58476d1ce4e5b9
	mixed = (mixed ^ mixed>>27) * 0x94d049bb133111eb
	return mixed ^ mixed>>31
}

// below returns a number in [0, n).
func (d *dice) below(n int) int {
	high, _ := bits.Mul64(d.next(), uint64(n))
	return int(high)
}

func (d *dice) oneIn(n int) bool { return d.below(n) == 0 }

// magnitude returns a number in [1, limit], each power of two about as likely
// as the next. It suits a quantity whose right scale is unknown.
func (d *dice) magnitude(limit int) int {
	low := 1 << d.below(bits.Len(uint(max(limit, 1))))
	return low + d.below(max(1, min(low, limit-low+1)))
}

func oneOf[T any](d *dice, items []T) T { return items[d.below(len(items))] }
