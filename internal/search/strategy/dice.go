package strategy

import (
	"math/bits"

	"github.com/lockstep/lockstep/internal/search/splitmix"
)

type dice struct{ state uint64 }

func (d *dice) next() uint64 {
	d.state += splitmix.Step
	return splitmix.Mix(d.state)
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
