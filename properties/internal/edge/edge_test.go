package edge_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/properties/internal/edge"
)

func TestSizesLieAroundEachPowerOfTwo(t *testing.T) {
	counts := map[int]int{}
	for random := range uint64(5000) {
		counts[edge.Near(random, 8, 32)]++
	}
	want := []int{7, 8, 9, 10, 15, 16, 17, 18, 31, 32, 33, 34}
	if !slices.Equal(slices.Sorted(maps.Keys(counts)), want) || counts[9] <= counts[17] || counts[17] <= counts[33] {
		t.Errorf("got %v", counts)
	}
}
