package hazard

// A claim is one owner's hold on a region, and a node of a treap ordered by start.
// A nil claim is the empty tree.
type claim struct {
	Region
	own, all    columns // of the region, and of this subtree
	reach       uint64  // the largest End in this subtree
	priority    uint64  // unique, so it also orders claims that start together
	left, right *claim
	owner       uint64
	write       bool
}

// scramble is a bijection that makes consecutive numbers look random (SplitMix64's finalizer).
func scramble(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// before breaks ties by a second scramble, since the priority itself would
// line up claims with one start in a single chain.
func (c *claim) before(other *claim) bool {
	if c.Start != other.Start {
		return c.Start < other.Start
	}
	return scramble(c.priority) < scramble(other.priority)
}

// overlapping appends the claims that share a byte with another, in order.
func (c *claim) overlapping(with *claim, found []*claim) []*claim {
	for ; c.mayHold(with); c = c.right {
		if c.left.mayHold(with) {
			found = c.left.overlapping(with, found)
		}
		if c.Start >= with.End {
			break
		}
		if c.End > with.Start && c.own.mayMeet(&with.own) && c.overlaps(&with.Region) {
			found = append(found, c)
		}
	}
	return found
}

func (c *claim) mayHold(with *claim) bool {
	return c != nil && c.reach > with.Start && c.all.mayMeet(&with.own)
}

func (c *claim) insert(added *claim) *claim {
	root := c
	link := &root
	for ; c != nil && c.priority > added.priority; c = *link {
		c.reach = max(c.reach, added.End)
		c.all.include(&added.own)
		if link = &c.right; added.before(c) {
			link = &c.left
		}
	}
	added.left, added.right = c.split(added)
	*link = added.measured()
	return root
}

func (c *claim) remove(removed *claim) *claim {
	switch {
	case c == removed:
		return merge(c.left, c.right)
	case removed.before(c):
		c.left = c.left.remove(removed)
	default:
		c.right = c.right.remove(removed)
	}
	return c.measured()
}

// split divides the tree into the claims before and after at, which is not in it.
func (c *claim) split(at *claim) (low, high *claim) {
	switch {
	case c == nil:
		return nil, nil
	case c.before(at):
		c.right, high = c.right.split(at)
		return c.measured(), high
	default:
		low, c.left = c.left.split(at)
		return low, c.measured()
	}
}

func merge(low, high *claim) *claim {
	switch {
	case low == nil:
		return high
	case high == nil:
		return low
	case low.priority > high.priority:
		low.right = merge(low.right, high)
		return low.measured()
	default:
		high.left = merge(low, high.left)
		return high.measured()
	}
}

// measured brings reach and all up to date after a change of children.
func (c *claim) measured() *claim {
	c.reach, c.all = c.End, c.own
	if c.left != nil {
		c.reach = max(c.reach, c.left.reach)
		c.all.include(&c.left.all)
	}
	if c.right != nil {
		c.reach = max(c.reach, c.right.reach)
		c.all.include(&c.right.all)
	}
	return c
}
