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

// randomRegion lies within size bytes, and has one of the strides. A stride of 0 makes a plain span.
func randomRegion(random *rand.Rand, size uint64, strides []uint64) Region {
	start, stride := random.Uint64N(size), strides[random.IntN(len(strides))]
	if stride == 0 {
		return Region{Span: Span{start, start + random.Uint64N(min(size-start, size/3)+1)}}
	}
	width := 1 + random.Uint64N(min(stride, size-start))
	return rowsFrom(start, 1+random.Uint64N((size-start-width)/stride+1), width, stride)
}

func bytesOf(region Region) (addresses []uint64) {
	for address := region.Start; address < region.End; address++ {
		if region.Stride == 0 || (address-region.Start)%region.Stride < region.Width {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// With two strides in use an overwritten byte may stay claimed, so a conflict may be
// reported that the account has forgotten. It must still be a real one.
func TestConflictsEqualAPerByteAccount(t *testing.T) {
	const size = 48
	for _, strides := range [][]uint64{{0}, {7}, {0, 1}, {0, 6}, {0, 4, 6, 9}} {
		random := rand.New(rand.NewPCG(1, 2))
		var tracker Tracker
		var oldest uint64
		cells, users := make([]cell, size), make([]cell, size)
		for id := range uint64(5000) {
			for random.Uint64N(40) < id-oldest {
				oldest++
			}
			tracker.Retire(oldest)
			unrelated := func(other uint64) bool { return other == id || other < oldest }
			for range random.IntN(4) {
				region, write := randomRegion(random, size, strides), random.IntN(3) == 0
				var want, allowed []uint64
				for _, at := range bytesOf(region) {
					want = append(want, access(cells[at:at+1], id, write)...)
					allowed = append(allowed, users[at].use(id, write, oldest)...)
				}
				got, want := distinct(tracker.Access(id, region, write, nil)), slices.DeleteFunc(distinct(want), unrelated)
				if len(strides) <= 2 {
					allowed = want
				}
				if !isSubset(want, got) || !isSubset(got, allowed) {
					t.Fatalf("strides %v, task %d, %+v, write %t: got %v, want %v", strides, id, region, write, got, want)
				}
			}
		}
		if claims := count(tracker.reads) + count(tracker.writes); claims > 500 {
			t.Errorf("strides %v: %d claims outlive their owners", strides, claims)
		}
	}
}

// use is access for an account that forgets only retired tasks.
func (c *cell) use(id uint64, write bool, oldest uint64) (conflicts []uint64) {
	retired := func(other uint64) bool { return other < oldest }
	c.writer, c.readers = slices.DeleteFunc(c.writer, retired), slices.DeleteFunc(c.readers, retired)
	if write {
		c.writer = append(c.writer, id)
		return slices.Concat(c.writer, c.readers)
	}
	c.readers = append(c.readers, id)
	return slices.Clone(c.writer)
}

func isSubset(some, all []uint64) bool {
	return !slices.ContainsFunc(some, func(id uint64) bool { return !slices.Contains(all, id) })
}

func count(c *claim) int {
	if c == nil {
		return 0
	}
	return 1 + count(c.left) + count(c.right)
}

// A stencil's halos are never covered by one write, so they would pile up if tiles were not cut out of them.
func TestHalosDoNotPileUp(t *testing.T) {
	const tiles, side, stride = 4, 8, 4*8 + 2
	var tracker Tracker
	var id uint64
	for sweep := range uint64(200) {
		from, to := sweep%2*stride*stride, (sweep+1)%2*stride*stride
		for tile := range uint64(tiles * tiles) {
			corner := tile/tiles*side*stride + tile%tiles*side
			conflicts := tracker.Access(id, rowsFrom(from+corner, side+2, side+2, stride), false, nil)
			conflicts = tracker.Access(id, rowsFrom(to+corner+stride+1, side, side, stride), true, conflicts)
			if id++; len(distinct(conflicts)) > 10 {
				t.Fatalf("sweep %d: a tile waits for %v", sweep, conflicts)
			}
		}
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
		tracker.Access(id, Region{Span: Span{0, 1}}, false, nil)
		tracker.Access(id, Region{Span: Span{id + 1, id + 2}}, true, nil)
	}
	if reads, writes := depth(tracker.reads), depth(tracker.writes); max(reads, writes) > 60 {
		t.Errorf("depths are %d and %d for 100,000 claims each", reads, writes)
	}
}
