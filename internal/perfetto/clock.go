package perfetto

import (
	"fmt"
	"math"
	"math/bits"
	"strings"
)

// MaxHertz is the fastest clock whose cycles a trace keeps apart.
const MaxHertz = 1e12

// A clock turns cycles into ticks, in whole numbers, since a float cannot hold
// a device's uptime in cycles. A tick is never longer than a cycle.
type clock struct {
	hertz, origin uint64
	ticksPerMicro uint64
	decimals      int // of a tick, in microseconds
}

func newClock(process *Process) (clock, error) {
	if process.Hertz < 1 || process.Hertz > MaxHertz {
		return clock{}, fmt.Errorf("a clock of %d Hz is outside 1 to 10^12", process.Hertz)
	}
	// Perfetto rounds a start and a duration to nanoseconds separately, so
	// finer ticks than needed could make slices that touch overlap.
	times := clock{hertz: process.Hertz, ticksPerMicro: 1e3, decimals: 3}
	if process.Hertz > 1e9 {
		times.ticksPerMicro = 1e6
		times.decimals = 6
	}
	if len(process.Slices) == 0 {
		return times, nil
	}
	times.origin = math.MaxUint64
	var last uint64
	for _, slice := range process.Slices {
		times.origin = min(times.origin, slice.Start)
		last = max(last, slice.Start, slice.End)
	}
	const maxDays = 100 // in picoseconds, that fits in 63 bits
	if (last-times.origin)/times.hertz >= maxDays*24*60*60 {
		return clock{}, fmt.Errorf("cycles %d to %d at %d Hz are longer than the limit of %d days",
			times.origin, last, times.hertz, maxDays)
	}
	return times, nil
}

// span returns a slice's times in ticks. One that ends before it starts gets no length.
func (c clock) span(slice *Slice) (start, end uint64) {
	return c.ticks(slice.Start), c.ticks(max(slice.Start, slice.End))
}

func (c clock) ticks(cycle uint64) uint64 {
	high, low := bits.Mul64(cycle-c.origin, c.ticksPerMicro*1e6)
	ticks, rest := bits.Div64(high, low, c.hertz)
	return ticks + 2*rest/c.hertz // to the nearest
}

// micros spells ticks as a JSON number of microseconds.
func (c clock) micros(ticks uint64) string {
	text := fmt.Sprintf("%d.%0*d", ticks/c.ticksPerMicro, c.decimals, ticks%c.ticksPerMicro)
	return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
}
