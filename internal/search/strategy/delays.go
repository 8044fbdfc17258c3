package strategy

import "github.com/lockstep/lockstep/internal/search"

// delays decides when a run holds its threads up and lets time pass. A run has little time to spend on
// that, so some spend it early, some late, and some only while a guide holds every thread back.
type delays struct {
	// odds is how many chances pass for each one that is taken. It is drawn at the first, and is -1 for never.
	odds int
	// guided says that time passes when a guide would let no thread run.
	guided bool
}

const longestDelayOdds = 256

func (l *delays) draw(d *dice) {
	if l.odds != 0 {
		return
	}
	l.odds, l.guided = -1, !d.oneIn(4)
	if d.oneIn(2) {
		l.odds = 1 + d.magnitude(longestDelayOdds)
	}
}

// now says whether to delay at any step. One delay often follows another, since the first may not reach far enough.
func (l *delays) now(d *dice, state *search.State) bool {
	l.draw(d)
	return l.odds > 0 && (state.Delayed && d.oneIn(2) || d.oneIn(l.odds))
}

func (l *delays) whileHeld(d *dice) bool {
	l.draw(d)
	return l.guided
}
