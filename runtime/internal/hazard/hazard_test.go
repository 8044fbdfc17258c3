package hazard

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// cell is the plain account of one byte: its last writer, if any, and its readers since.
type cell struct{ writer, readers []uint64 }

func access(cells []cell, id uint64, write bool) (conflicts []uint64) {
	for index := range cells {
		touched := &cells[index]
		conflicts = append(conflicts, touched.writer...)
		if write {
			conflicts = append(conflicts, touched.readers...)
			*touched = cell{writer: []uint64{id}}
		} else {
			touched.readers = append(touched.readers, id)
		}
	}
	return conflicts
}

func distinct(ids []uint64) []uint64 {
	slices.Sort(ids)
	return slices.Compact(ids)
}

func TestConflictsEqualAPerByteAccount(t *testing.T) {
	const size = 24
	random := rand.New(rand.NewPCG(1, 2))
	var tracker Tracker
	var live []*Owner
	cells := make([]cell, size)
	for id := range uint64(5000) {
		for len(live) > 0 && random.IntN(40) < len(live) {
			tracker.Retire(live[0])
			live = live[1:]
		}
		owner := &Owner{ID: id}
		live = append(live, owner)
		for range random.IntN(4) {
			start, write := random.Uint64N(size), random.IntN(3) == 0
			end := start + random.Uint64N(min(size-start, 8)+1)
			got := distinct(tracker.Access(owner, Span{start, end}, write, nil))
			want := slices.DeleteFunc(distinct(access(cells[start:end], id, write)), func(other uint64) bool {
				return other == id || other < live[0].ID
			})
			if !slices.Equal(got, want) {
				t.Fatalf("task %d, bytes %d to %d, write %t: got %v, want %v", id, start, end, write, got, want)
			}
		}
	}
	for _, owner := range live {
		tracker.Retire(owner)
	}
	if tracker.reads != nil || tracker.writes != nil {
		t.Error("claims outlive their owners")
	}
}

func depth(c *claim) int {
	if c == nil {
		return 0
	}
	return 1 + max(depth(c.left), depth(c.right))
}

// Depth bounds the cost of an access, so this is what keeps submission from going quadratic.
func TestTreesStayShallow(t *testing.T) {
	var tracker Tracker
	for id := range uint64(100_000) {
		owner := &Owner{ID: id}
		tracker.Access(owner, Span{0, 1}, false, nil)
		tracker.Access(owner, Span{id + 1, id + 2}, true, nil)
	}
	if reads, writes := depth(tracker.reads), depth(tracker.writes); max(reads, writes) > 60 {
		t.Errorf("depths are %d and %d for 100,000 claims each", reads, writes)
	}
}
