// Package hazard finds which earlier tasks an access to a region of bytes must follow.
//
// It keeps each byte's last writer and its readers since, as intervals in two
// trees. An access costs a logarithm for each conflict that it reports, however
// many unrelated or read-only accesses came before. That holds for the tiles of
// a matrix too, since each subtree also bounds the columns that its tiles lie in.
package hazard

// A Span is the addresses from Start up to End.
type Span struct{ Start, End uint64 }

// A Tracker holds the accesses that later ones may conflict with. Tasks are known
// by rising ids. The zero value is empty. It belongs to one goroutine.
type Tracker struct {
	writes, reads *claim // tree roots
	oldest        uint64 // the tasks before this are retired
	swept         uint64 // the tasks before this have no claims left
	claims        pool
	serial        uint64

	// Scratch for one access.
	found  []*claim
	pieces []Region
}

// sweepSlack keeps small trees from being swept at every access.
const sweepSlack = 4

// Access records that a task reads or writes a region. It appends to conflicts the
// other tasks that must finish first, possibly more than once each.
func (t *Tracker) Access(task uint64, region Region, write bool, conflicts []uint64) []uint64 {
	if region.Start == region.End {
		return conflicts
	}
	// One pass over the trees costs less than a search for each claim, once most tasks in them are retired.
	if t.oldest-t.swept > task-t.oldest+sweepSlack {
		t.writes, t.reads, t.swept = t.sweep(t.writes), t.sweep(t.reads), t.oldest
	}
	added := t.newClaim(task, region, write)
	t.found = t.writes.overlapping(added, t.found[:0])
	if write {
		t.found = t.reads.overlapping(added, t.found)
	}
	for _, earlier := range t.found {
		if earlier.owner != task && earlier.owner >= t.oldest {
			conflicts = append(conflicts, earlier.owner)
		}
		if write {
			t.cut(earlier, region)
		}
	}
	t.link(added)
	return conflicts
}

// Retire forgets the accesses of the tasks before end.
func (t *Tracker) Retire(end uint64) { t.oldest = end }

// Reset forgets every access, and lets ids start again.
func (t *Tracker) Reset() {
	t.writes, t.reads, t.oldest, t.swept = nil, nil, 0, 0
	t.claims.reset()
}

// sweep returns a tree without the claims of retired tasks.
func (t *Tracker) sweep(c *claim) *claim {
	if c == nil {
		return nil
	}
	c.left, c.right = t.sweep(c.left), t.sweep(c.right)
	if c.owner >= t.oldest {
		return c.measured()
	}
	rest := merge(c.left, c.right)
	t.claims.put(c)
	return rest
}

// cut takes a newly written region out of an earlier claim. Whoever touches those
// bytes next follows the new writer, and through it the earlier owner.
func (t *Tracker) cut(earlier *claim, written Region) {
	root := t.root(earlier)
	*root = (*root).remove(earlier)
	if earlier.owner >= t.oldest {
		t.pieces = earlier.without(written, t.pieces[:0])
		for _, piece := range t.pieces {
			t.link(t.newClaim(earlier.owner, piece, earlier.write))
		}
	}
	t.claims.put(earlier)
}

func (t *Tracker) newClaim(owner uint64, region Region, write bool) *claim {
	t.serial++
	added := t.claims.get()
	added.Region, added.own = region, region.columns()
	added.reach, added.all = region.End, added.own
	added.owner, added.write = owner, write
	added.priority, added.left, added.right = scramble(t.serial), nil, nil
	return added
}

func (t *Tracker) link(c *claim) {
	root := t.root(c)
	*root = (*root).insert(c)
}

func (t *Tracker) root(c *claim) **claim {
	if c.write {
		return &t.writes
	}
	return &t.reads
}
