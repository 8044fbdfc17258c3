package handoff

import (
	"fmt"
	"time"

	"github.com/lockstep/lockstep/properties/internal/words"
)

// Kind is the call that an [Operation] makes.
type Kind int

// The kinds. Pushes come before pops, and the plainest of each first, because
// the shrinker lowers numbers.
const (
	Push Kind = iota
	TryPush
	PushFor
	PushBatch
	TryPushBatch
	Pop
	TryPop
	PopFor
	PopBatch
	TryPopBatch
	Close
	Pause
)

var kindWords = words.List[Kind]{
	"push", "try_push", "push_for", "push_batch", "try_push_batch",
	"pop", "try_pop", "pop_for", "pop_batch", "try_pop_batch", "close", "pause",
}

func (k Kind) String() string { return kindWords.Word(k) }

// MarshalText gives the kind's word in a case file.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads that word.
func (k *Kind) UnmarshalText(text []byte) error { return kindWords.Parse(k, text) }

// Pushes reports whether the kind is one of the forms of push.
func (k Kind) Pushes() bool { return k >= Push && k < Pop }

// Pops reports whether the kind is one of the forms of pop.
func (k Kind) Pops() bool { return k >= Pop && k < Close }

func (k Kind) batch() bool {
	return k == PushBatch || k == TryPushBatch || k == PopBatch || k == TryPopBatch
}

func (k Kind) blocks() bool { return k == Push || k == PushBatch || k == Pop || k == PopBatch }

func (k Kind) timed() bool { return k == PushFor || k == PopFor }

// An Operation is one call on the ring. Items are not stored: they are numbered
// 1, 2, 3 and so on, as they are offered.
type Operation struct {
	Kind         Kind `json:"kind"`
	Items        int  `json:"items,omitempty"`        // the length of a batch
	Microseconds int  `json:"microseconds,omitempty"` // the length of a timeout or a pause
}

// Size returns the number of items that the operation offers or asks for.
func (o Operation) Size() int {
	switch {
	case o.Kind.batch():
		return o.Items
	case o.Kind.Pushes() || o.Kind.Pops():
		return 1
	}
	return 0
}

func (o Operation) duration() time.Duration { return time.Duration(o.Microseconds) * time.Microsecond }

func (o Operation) String() string {
	switch {
	case o.Kind.batch():
		return fmt.Sprintf("%v of %d", o.Kind, o.Items)
	case o.Kind.timed() || o.Kind == Pause:
		return fmt.Sprintf("%v %v", o.Kind, o.duration())
	}
	return o.Kind.String()
}

// numbered returns count items, starting after the item last.
func numbered(last, count int) []int {
	items := make([]int, count)
	for index := range items {
		items[index] = last + 1 + index
	}
	return items
}
