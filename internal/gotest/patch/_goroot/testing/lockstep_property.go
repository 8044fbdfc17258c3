// How packages outside the standard library reach the executor: the patched rapid, and package linear.

package testing

import (
	"internal/lockstep/gotest/handover"
	"internal/lockstep/gotest/tape"
	"runtime"
)

// A LockstepProperty is one call of rapid.Check. Its methods send the events of like names.
type LockstepProperty struct{ number int32 }

// LockstepBeginProperty returns nil for a T that a test has made itself.
func (t *T) LockstepBeginProperty() *LockstepProperty {
	if !t.lockstepIsReal() {
		return nil
	}
	return &LockstepProperty{int32(runtime.LockstepAsk(handover.PropertyBegan, t.name, handover.Draw{}))}
}

func (p *LockstepProperty) ask(reason handover.Reason, text string, draw handover.Draw) int64 {
	draw.Property = p.number
	return runtime.LockstepAsk(reason, text, draw)
}

func (p *LockstepProperty) PickFile() int { return int(p.ask(handover.PicksFile, "", handover.Draw{})) }

func (p *LockstepProperty) Open(isElement bool) {
	kind := tape.Value
	if isElement {
		kind = tape.Element
	}
	p.ask(handover.Opens, "", handover.Draw{Kind: byte(kind)})
}

func (p *LockstepProperty) CloseTo(depth int) {
	p.ask(handover.Closes, "", handover.Draw{Word: uint64(depth)})
}

func (p *LockstepProperty) Draw(bits int, isFraction, offers bool, offered uint64) uint64 {
	kind := tape.Word
	if isFraction {
		kind = tape.Fraction
	}
	draw := handover.Draw{Kind: byte(kind), Bits: int32(bits), Offers: offers, Word: offered}
	return uint64(p.ask(handover.Draws, "", draw))
}

func (p *LockstepProperty) Drew(text string) { p.ask(handover.Drew, text, handover.Draw{}) }

func (p *LockstepProperty) LacksWords() bool {
	return p.ask(handover.LacksWords, "", handover.Draw{}) == 1
}

func (p *LockstepProperty) End(accepted bool) {
	var draw handover.Draw
	if accepted {
		draw.Word = 1
	}
	p.ask(handover.PropertyEnded, "", draw)
}

// Package linear looks for the methods below by an interface. A user's module may have
// any release of it, so their names and signatures must stay as they are.

func (t *T) LockstepMute(muted bool) {
	reason := handover.Unmutes
	if muted {
		reason = handover.Mutes
	}
	runtime.LockstepAsk(reason, "", handover.Draw{})
}

// LockstepCall lets others run first. Without that, a call would always begin as the one before it returned.
func (t *T) LockstepCall(goroutine int, text string) int64 {
	t.LockstepMute(false)
	runtime.LockstepPause()
	return runtime.LockstepAsk(handover.Calls, text, handover.Draw{Word: uint64(goroutine)})
}

func (t *T) LockstepReturn(result string) int64 {
	defer t.LockstepMute(true)
	return runtime.LockstepAsk(handover.Returns, result, handover.Draw{})
}

func (t *T) LockstepHistoryHolds() { runtime.LockstepAsk(handover.HistoryHolds, "", handover.Draw{}) }
