// Package hazard finds which earlier tasks an access to a byte range must follow.
//
// It keeps each byte's last writer and its readers since, as intervals in two
// trees. An access costs a logarithm for each conflict that it reports, however
// many unrelated or read-only accesses came before.
package hazard

// A Span is the addresses from Start up to End.
type Span struct{ Start, End uint64 }

// An Owner is a task, with the claims that it has in one [Tracker].
type Owner struct {
	ID     uint64
	claims *claim
}

// A Tracker holds the accesses that later ones may conflict with. The zero
// value is empty. It belongs to one goroutine.
type Tracker struct {
	writes, reads *claim // tree roots
	free          *claim
	serial        uint64
	found         []*claim
}

// Access records that owner reads or writes a span. It appends to conflicts the
// other owners that must finish first, possibly more than once each.
func (t *Tracker) Access(owner *Owner, span Span, write bool, conflicts []uint64) []uint64 {
	if span.Start == span.End {
		return conflicts
	}
	t.found = t.writes.overlapping(span, t.found[:0])
	if write {
		t.found = t.reads.overlapping(span, t.found)
	}
	for _, earlier := range t.found {
		if earlier.owner != owner.ID {
			conflicts = append(conflicts, earlier.owner)
		}
		if write {
			t.cut(earlier, span)
		}
	}
	owner.claims = t.add(owner.ID, span, write, owner.claims)
	return conflicts
}

// Retire forgets what remains of an owner's accesses. Bytes that a later task
// wrote are that task's by now, and stay.
func (t *Tracker) Retire(owner *Owner) {
	for owner.claims != nil {
		retired := owner.claims
		owner.claims = retired.sibling
		if !retired.covered {
			t.unlink(retired)
		}
		retired.sibling, t.free = t.free, retired
	}
}

// cut takes a newly written span out of an earlier claim. Whoever touches those
// bytes next follows the new writer, and through it the earlier owner.
func (t *Tracker) cut(earlier *claim, written Span) {
	t.unlink(earlier)
	if earlier.End > written.End {
		earlier.sibling = t.add(earlier.owner, Span{written.End, earlier.End}, earlier.write, earlier.sibling)
	}
	if earlier.Start < written.Start {
		earlier.End = written.Start
		t.link(earlier)
		return
	}
	earlier.covered = true
}

func (t *Tracker) add(owner uint64, span Span, write bool, sibling *claim) *claim {
	added := t.free
	if added == nil {
		added = new(claim)
	}
	t.free = added.sibling
	t.serial++
	*added = claim{Span: span, owner: owner, write: write, sibling: sibling, priority: scramble(t.serial)}
	t.link(added)
	return added
}

func (t *Tracker) link(c *claim) {
	root := t.root(c)
	c.left, c.right, c.reach = nil, nil, c.End
	*root = (*root).insert(c)
}

func (t *Tracker) unlink(c *claim) {
	root := t.root(c)
	*root = (*root).remove(c)
}

func (t *Tracker) root(c *claim) **claim {
	if c.write {
		return &t.writes
	}
	return &t.reads
}
