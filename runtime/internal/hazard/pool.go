package hazard

// A pool hands out claims, and can take all of them back at once.
type pool struct {
	free  *claim // linked by left
	slabs [][]claim
	// The claims from this place in this slab on have not been used since the last reset.
	slab, place int
}

// Slabs double in size, so that a small graph pays for little.
const (
	firstSlab     = 4
	slabDoublings = 8
)

func (p *pool) get() *claim {
	if reused := p.free; reused != nil {
		p.free = reused.left
		return reused
	}
	if p.slab == len(p.slabs) {
		p.slabs = append(p.slabs, make([]claim, firstSlab<<min(p.slab, slabDoublings)))
	}
	unused := &p.slabs[p.slab][p.place]
	if p.place++; p.place == len(p.slabs[p.slab]) {
		p.slab, p.place = p.slab+1, 0
	}
	return unused
}

func (p *pool) put(c *claim) {
	c.left, p.free = p.free, c
}

func (p *pool) reset() { *p = pool{slabs: p.slabs} }
