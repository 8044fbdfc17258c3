package strategy

import (
	"slices"

	"github.com/lockstep/lockstep/internal/search"
)

const (
	mostWishes = 4
	// wishAttempts is how many pairs are drawn in the hope of one not yet seen.
	wishAttempts = 4
)

// readsFrom is the guide after RFF (Wolff, Shi, Duck, Mathur and Roychoudhury,
// ASPLOS 2024). A run has a few wishes, each that the read at one site see the
// write at another, and holds back whatever would spoil one. Wishes that led to
// a new pair are kept, and later runs mutate them. Unlike RFF it has no negative
// wishes and no power schedule, and prefers pairs not yet seen instead. It
// cannot tell that a wish is impossible, and sees only the seam's objects.
type readsFrom struct {
	sites  *sites
	corpus [][]pair

	wishes      []pair
	open        []pair // not yet granted in this run
	pairsBefore int
	allowance   int
	scratch     []siteID
}

func (r *readsFrom) reset(d *dice, known *sites) {
	r.sites, r.pairsBefore, r.allowance, r.wishes = known, known.pairs, d.magnitude(spinAllowance)+8, r.wishes[:0]
	if len(r.corpus) > 0 && d.oneIn(2) {
		r.wishes = append(r.wishes, oneOf(d, r.corpus)...)
		if len(r.wishes) >= mostWishes || d.oneIn(2) {
			drop := d.below(len(r.wishes))
			r.wishes = slices.Delete(r.wishes, drop, drop+1)
		}
	}
	for more := true; more && len(r.wishes) < mostWishes; more = d.oneIn(2) {
		if wish, ok := r.drawWish(d); ok {
			r.wishes = append(r.wishes, wish)
		}
	}
	r.open = append(r.open[:0], r.wishes...)
}

// drawWish pairs a read with a write that has touched the same objects.
func (r *readsFrom) drawWish(d *dice) (wish pair, ok bool) {
	attempts := 1
	if d.oneIn(2) {
		attempts = wishAttempts
	}
	for range attempts {
		readers := r.list(func(id siteID) bool { return len(r.sites.all[id].sources) > 0 })
		if len(readers) == 0 {
			return pair{}, false
		}
		wish.read = oneOf(d, readers)
		family := r.sites.familyOf(wish.read)
		wish.write = oneOf(d, r.list(func(id siteID) bool {
			return id == initial || writes(r.sites.all[id].kind) && r.sites.familyOf(id) == family
		}))
		if !r.sites.seen(wish) {
			break
		}
	}
	return wish, true
}

func (r *readsFrom) list(wanted func(siteID) bool) []siteID {
	r.scratch = r.scratch[:0]
	for id := range siteID(len(r.sites.all)) {
		if wanted(id) {
			r.scratch = append(r.scratch, id)
		}
	}
	return r.scratch
}

func (r *readsFrom) narrow(state *search.State, candidates []search.ThreadID) []search.ThreadID {
	if granted := slices.Index(r.open, pair{r.sites.last, r.sites.lastSource}); granted >= 0 {
		r.open = slices.Delete(r.open, granted, granted+1)
	}
	if len(r.open) == 0 || len(state.Enabled) == 1 && !state.CanDelay {
		return candidates
	}
	for _, thread := range state.Enabled {
		if !r.spoils(r.sites.next[thread], &state.Threads[thread].Next) {
			candidates = append(candidates, thread)
		}
	}
	if state.Spinning && len(candidates) < len(state.Enabled) {
		r.allowance--
		if r.allowance == 0 {
			r.open = r.open[:0]
		}
	}
	return candidates
}

// spoils reports whether op would read too early, or overwrite what a read is to see.
func (r *readsFrom) spoils(at siteID, op *search.Op) bool {
	if op.Object == 0 {
		return false
	}
	writer, spoils := r.sites.writerOf(op.Object), false
	for _, wish := range r.open {
		switch {
		case at == wish.read && writer == wish.write:
			return false
		case at == wish.write:
		case at == wish.read:
			spoils = true
		case writer == wish.write && writes(op.Kind) && r.sites.familyOf(at) == r.sites.familyOf(wish.read):
			spoils = true
		}
	}
	return spoils
}

// learn keeps the wishes of a run that saw a new pair.
func (r *readsFrom) learn() {
	if r.sites.pairs > r.pairsBefore && len(r.wishes) > 0 {
		r.corpus = append(r.corpus, slices.Clone(r.wishes))
	}
}
