package tape

import (
	"math"
	"slices"
)

// MostTokens bounds the words and brackets of a tape.
const MostTokens = 2_000_000

// A Recorder follows one run of a property.
type Recorder struct {
	// Playing makes the words come from Played. Otherwise they are those that are offered.
	Playing bool
	Played  Tape
	// LacksWords says that Played has lacked one.
	LacksWords bool

	position int
	// lacking counts the open groups that Played does not have.
	lacking int
	// flipsCoin says that the next word decides whether a loop goes on. The tape has that in its shape.
	flipsCoin bool

	recorded Tape
	open     []Kind
}

// Open begins a Value or an Element.
func (r *Recorder) Open(kind Kind) {
	r.recorded = append(r.recorded, token{kind: kind})
	r.open = append(r.open, kind)
	r.flipsCoin = kind == Element
	if next, found := r.peek(); found && next.kind == kind {
		r.position++
	} else {
		r.lacking++
	}
}

// CloseTo ends groups until only so many are open. It skips what they have not used.
func (r *Recorder) CloseTo(depth int) {
	for len(r.open) > depth {
		last := len(r.open) - 1
		r.recorded = append(r.recorded, token{kind: r.open[last].closer()})
		r.open = r.open[:last]
		if r.lacking > 0 {
			r.lacking--
			continue
		}
		for !r.Played[r.position].kind.closes() {
			r.position = r.Played.end(r.position)
		}
		r.position++
	}
}

// Draw returns a Word or a Fraction of so many bits.
func (r *Recorder) Draw(kind Kind, bits int, offered uint64) uint64 {
	next, found := r.peek()
	word := offered
	switch {
	case !r.Playing:
	case found && r.flipsCoin:
		word = math.MaxUint64
	case found && !next.kind.opens():
		word = next.word
		r.position++
	default:
		word, r.LacksWords = 0, r.LacksWords || !r.flipsCoin
	}
	word &= 1<<bits - 1
	if bits > 64 { // this is how rapid asks for a range's greatest value
		word = math.MaxUint64
	}
	if !r.flipsCoin {
		r.recorded = append(r.recorded, token{kind, word})
	}
	r.flipsCoin = false
	return word
}

// peek returns the next token to play, if the open group has one left.
func (r *Recorder) peek() (next token, found bool) {
	if r.lacking > 0 || r.position == len(r.Played) {
		return token{}, false
	}
	next = r.Played[r.position]
	return next, !next.kind.closes()
}

// IsFull reports whether the property must draw no more. One that waits for
// a word other than 0 would draw for ever from a tape that has run out.
func (r *Recorder) IsFull() bool {
	const mostZeros = 50_000
	tokens := len(r.recorded) + len(r.open) + 2 // with the next, and with what Tape would add
	return tokens >= MostTokens || r.Playing && tokens > len(r.Played)+mostZeros
}

// Tape returns what has been drawn so far. Played, it gives the same values.
func (r *Recorder) Tape() Tape {
	recorded := slices.Clone(r.recorded)
	for _, kind := range slices.Backward(r.open) {
		// An element that failed before it drew anything must not look like the end of its loop.
		if recorded[len(recorded)-1].kind == Element {
			recorded = append(recorded, token{kind: Word})
		}
		recorded = append(recorded, token{kind: kind.closer()})
	}
	return recorded
}
