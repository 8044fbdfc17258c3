package handoff

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/explain"
	"github.com/lockstep/lockstep/properties/internal/words"
)

// Limits on a case, far above what is generated.
const (
	maxCapacity     = 1 << 16
	maxSpins        = 1000
	maxOperations   = 100_000
	maxLapItems     = 1 << 20
	maxMicroseconds = 1_000_000
)

// Input is a ring, a sequence of calls made by one thread, and then scripts
// that run at the same time.
//
// The producer keeps whatever a try or a timed push could not place, and then
// waits to push it. After its script the consumer pops until it has every item,
// or the ring is closed. Nothing closes the ring unless a script does, so no
// closing wake-up can cover for a lost one.
type Input struct {
	Capacity  int         `json:"capacity"`
	Spins     int         `json:"spins,omitempty"`
	Sequence  []Operation `json:"sequence,omitempty"`
	Producer  []Operation `json:"producer,omitempty"`
	Consumer  []Operation `json:"consumer,omitempty"`
	Bystander []Operation `json:"bystander,omitempty"` // only pauses and closes
	// Laps is how often the ring is filled and emptied before the sequence, as in a long run.
	Laps int `json:"laps,omitempty"`
	// Misuse first tries settings that must be refused.
	Misuse bool `json:"misuse,omitempty"`
	// LateDrain, if the consumer or the bystander closes, puts off the last pops until
	// the producer has ended. Otherwise they would wake a producer that Close did not.
	LateDrain bool `json:"late_drain,omitempty"`
}

// Validate implements [seamrun.Input].
func (in *Input) Validate() error {
	return cmp.Or(
		words.InRange("capacity", in.Capacity, 1, maxCapacity),
		words.InRange("spins", in.Spins, 0, maxSpins),
		words.InRange("laps", in.Laps, 0, maxLapItems/max(in.Capacity, 1)),
		validateScript("sequence", in.Sequence, true, true),
		validateScript("producer", in.Producer, true, false),
		validateScript("consumer", in.Consumer, false, true),
		validateScript("bystander", in.Bystander, false, false),
		words.InRange("the number of operations and items", in.Operations(), 0, maxOperations),
	)
}

func validateScript(name string, script []Operation, mayPush, mayPop bool) error {
	for index, operation := range script {
		err := cmp.Or(
			kindWords.Check("kind", operation.Kind),
			words.InRange("items", operation.Items, 0, maxOperations),
			words.InRange("microseconds", operation.Microseconds, 0, maxMicroseconds),
		)
		if operation.Kind.Pushes() && !mayPush || operation.Kind.Pops() && !mayPop {
			err = fmt.Errorf("the %s may not %v", name, operation.Kind)
		}
		if err != nil {
			return fmt.Errorf("%s[%d]: %w", name, index, err)
		}
	}
	return nil
}

// Operations implements [seamrun.Input]. Each item offered counts as one.
func (in *Input) Operations() int {
	count := 0
	for _, script := range in.scripts() {
		for _, operation := range *script {
			count++
			if operation.Kind.Pushes() {
				count += max(operation.Size()-1, 0)
			}
		}
	}
	return count
}

func (in *Input) String() string {
	items := offered(in.Sequence) + offered(in.Producer)
	return fmt.Sprintf("capacity %d, %s", in.Capacity, explain.Count(items, "item"))
}

// Smaller shrinks the ring together with the batches that fill it.
func (in *Input) Smaller() iter.Seq[search.Input] {
	return func(yield func(search.Input) bool) {
		for _, capacity := range []int{1, in.Capacity / 2, in.Capacity - 1} {
			if capacity >= 1 && capacity < in.Capacity && !yield(in.resized(capacity)) {
				return
			}
		}
	}
}

// resized returns a copy with a smaller ring, and as many fewer items in its batches.
func (in *Input) resized(capacity int) *Input {
	smaller := *in
	smaller.Capacity = capacity
	for _, script := range smaller.scripts() {
		*script = slices.Clone(*script)
		for index, operation := range *script {
			(*script)[index].Items = max(operation.Items-(in.Capacity-capacity), min(operation.Items, 1))
		}
	}
	return &smaller
}

// fullSequence returns the laps and then the sequence.
func (in *Input) fullSequence() []Operation {
	lap := []Operation{{Kind: TryPushBatch, Items: in.Capacity}, {Kind: TryPopBatch, Items: in.Capacity}}
	return append(slices.Repeat(lap, in.Laps), in.Sequence...)
}

func (in *Input) scripts() [4]*[]Operation {
	return [...]*[]Operation{&in.Sequence, &in.Producer, &in.Consumer, &in.Bystander}
}

// offered returns the number of items that a script tries to push.
func offered(script []Operation) int {
	items := 0
	for _, operation := range script {
		if operation.Kind.Pushes() {
			items += operation.Size()
		}
	}
	return items
}

func closes(script []Operation) bool {
	return slices.ContainsFunc(script, func(operation Operation) bool { return operation.Kind == Close })
}

// Configure allows delays. A timeout may race with the other side, since the oracle asks only that it is not early.
func (in *Input) Configure(config *seamrun.Config) {
	config.MaxDelay, config.Parks = search.UsualDelay, in.Spins <= seamrun.FewSpins
}
