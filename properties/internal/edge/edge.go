// Package edge draws sizes where limits tend to be. Caps, inline arrays, masks and narrow counters nearly
// always end at a power of two, so a size just past one crosses any such limit up to it.
package edge

import (
	"math/bits"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/search/splitmix"
)

// Near turns a random number into a size from one below to two above a power of two. That lies from
// least to most, which are powers of two themselves. Large sizes cost more, so each is rarer by a third.
func Near(random uint64, least, most int) int {
	for size := least; ; size *= 2 {
		if size > most {
			size = least
		}
		random = splitmix.Mix(random + splitmix.Step)
		if random%3 == 0 {
			return size - 1 + int(random>>62)
		}
	}
}

// Draw is Near for a generator.
func Draw(t *rapid.T, label string, least, most int) int {
	// rapid favours a few numbers, so one draw would favour a few sizes.
	first, second := rapid.Uint64().Draw(t, label), rapid.Uint64().Draw(t, label)
	return Near(first+bits.RotateLeft64(second, 32), least, most)
}

// Past draws a size a little above a limit.
func Past(t *rapid.T, label string, limit int) int {
	return limit + rapid.IntRange(1, 3).Draw(t, label)
}
