package audit

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/internal/formats/capture"
)

// overlap reports whether two strided views have a byte in common. It is exact, but reports false if steps run out.
//
// Counting up from the first byte of a and down from the last of b, the views meet if some
// multiples of all their strides add up to the distance between those two bytes.
func overlap(a, b *capture.Access, steps *budget) bool {
	if a.First > b.Last || b.First > a.Last {
		return false
	}
	all := slices.Concat(a.Steps, b.Steps)
	steps.spend(len(all))
	slices.SortFunc(all, func(x, y capture.Step) int { return cmp.Compare(y.Stride, x.Stride) })
	// Tiles of one matrix share their strides. Merging those saves trying each row.
	merged := all[:0]
	for _, step := range all {
		if last := len(merged) - 1; last >= 0 && merged[last].Stride == step.Stride {
			merged[last].Most += step.Most
		} else {
			merged = append(merged, step)
		}
	}
	return addsUp(merged, a.Last-a.First+b.Last-b.First, b.Last-a.First, steps)
}

// addsUp reports whether multiples of the strides, which descend and can add up to at most reach, add up to target.
func addsUp(strides []capture.Step, reach, target uint64, steps *budget) bool {
	if len(strides) == 0 {
		return target == 0
	}
	step := strides[0]
	reach -= step.Stride * step.Most
	var least uint64
	if target > reach {
		least = (target - reach + step.Stride - 1) / step.Stride
	}
	for multiple := least; multiple <= min(step.Most, target/step.Stride) && steps.spend(1); multiple++ {
		if addsUp(strides[1:], reach, target-multiple*step.Stride, steps) {
			return true
		}
	}
	return false
}
