package cores

import "fmt"

// Token numbers one core's dispatches: 1, 2, 3 and so on, below 2^63. A core
// holds at most two, so token&1 can index a pair of payload slots.
type Token uint64

// Status is the word through which a core reports: a token, and whether that
// dispatch has started (ACK) or finished (FIN). The zero value reports nothing.
type Status uint64

// Ack returns the status of a core that has started the dispatch.
func (t Token) Ack() Status { return Status(t << 1) }

// Fin returns the status of a core that has finished the dispatch.
func (t Token) Fin() Status { return Status(t<<1 | 1) }

// Token returns the dispatch that the status is about.
func (s Status) Token() Token { return Token(s >> 1) }

// Finished reports whether the status is a FIN.
func (s Status) Finished() bool { return s&1 != 0 }

// Dispatch hands work to the core at a bit and returns its token. It becomes
// the running dispatch of an idle core, and the pending one of a busy core.
// A block of a MIX shape is one dispatch to each core of [Shape.At].
func (t *Tracker) Dispatch(bit int) (Token, error) {
	if !t.owns(bit) {
		return 0, t.badBit(bit)
	}
	core := Bit(bit)
	if !t.occupied.And(core).Empty() {
		return 0, fmt.Errorf("%w: core bit %d", ErrOccupied, bit)
	}
	t.idle = t.idle.AndNot(core)
	t.occupied = t.occupied.Or(core)
	t.tokens[bit].issued++
	return t.tokens[bit].issued, nil
}

// Observe applies a status read from the core at a bit. It returns how many
// dispatches that completes (0, 1 or 2), and the token of the first of them.
//
//	running ACK   clear occupied, unless a pending dispatch is held
//	running FIN   complete it and go idle; with a pending one held, nothing yet
//	pending ACK   complete the running one, promote, clear occupied
//	pending FIN   complete both and go idle
//	other token   nothing
func (t *Tracker) Observe(bit int, status Status) (first Token, completed int, err error) {
	if !t.owns(bit) {
		return 0, 0, t.badBit(bit)
	}
	held := &t.tokens[bit]
	// Every row that has an effect is about the newest dispatch still held.
	if status.Token() != held.issued || held.issued == held.completed {
		return 0, 0, nil
	}
	core, before := Bit(bit), held.completed
	t.occupied = t.occupied.AndNot(core)
	if status.Finished() {
		held.completed = held.issued
		t.idle = t.idle.Or(core)
	} else {
		held.completed = held.issued - 1
	}
	return before + 1, int(held.completed - before), nil
}
