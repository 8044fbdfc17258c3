package hazard

// A claim is one owner's hold on a span, and a node of a treap ordered by start.
// A nil claim is the empty tree.
type claim struct {
	Span
	reach       uint64 // the largest End in this subtree
	priority    uint64 // unique, so it also orders claims that start together
	left, right *claim
	sibling     *claim // the owner's next claim, or the next free one
	owner       uint64
	write       bool
	covered     bool // wholly overwritten: in no tree, but still on its owner's list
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

// overlapping appends the claims that share a byte with span, in order.
func (c *claim) overlapping(span Span, found []*claim) []*claim {
	for ; c != nil && c.reach > span.Start; c = c.right {
		found = c.left.overlapping(span, found)
		if c.Start >= span.End {
			break
		}
		if c.End > span.Start {
			found = append(found, c)
		}
	}
	return found
}

func (c *claim) insert(added *claim) *claim {
	switch {
	case c == nil:
		return added
	case added.priority > c.priority:
		added.left, added.right = c.split(added)
		return added.measured()
	case added.before(c):
		c.left = c.left.insert(added)
	default:
		c.right = c.right.insert(added)
	}
	c.reach = max(c.reach, added.End)
	return c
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

// measured brings reach up to date after a change of children.
func (c *claim) measured() *claim {
	c.reach = c.End
	if c.left != nil {
		c.reach = max(c.reach, c.left.reach)
	}
	if c.right != nil {
		c.reach = max(c.reach, c.right.reach)
	}
	return c
}
