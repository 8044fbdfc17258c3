// Package handoff is the suite for the single-producer, single-consumer ring.
//
// Calls made by one thread are compared with the model one by one. Calls made by
// several at once are held to the bounds that the model gives them.
package handoff

import (
	"iter"
	"slices"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/model/ring"
	"github.com/lockstep/lockstep/properties/internal/edge"
	"github.com/lockstep/lockstep/properties/internal/seldom"
)

const (
	goalFull            = "ring full"
	goalPartialBatch    = "partial batch"
	goalWrappedBatch    = "batch across the wrap"
	goalDrainAfterClose = "drain after close"
	goalProducerWaits   = "producer waits"
	goalConsumerWaits   = "consumer waits"
	goalPushTimeout     = "push times out"
	goalPopTimeout      = "pop times out"
	goalCloseDuringPush = "close during a push"
	goalCloseDuringPop  = "close during a pop"
)

// Suite checks runtime/handoff.
var Suite = suite.Suite{
	Name: "handoff",
	Goals: []string{
		goalFull, goalPartialBatch, goalWrappedBatch, goalDrainAfterClose, goalProducerWaits,
		goalConsumerWaits, goalPushTimeout, goalPopTimeout, goalCloseDuringPush, goalCloseDuringPop,
	},
	Concurrent: true,
	Generate:   generate,
	Extremes:   []suite.Generator{generateExtreme},
	New:        func() seamrun.Input { return new(Input) },
	Small:      small,
	SmallScope: "capacities 1-2 with up to 3 items: each form of push against the same form of pop; up to 2 items also with a close, or with one spin",
}

var (
	pushKinds = []Kind{Push, TryPush, PushFor, PushBatch, TryPushBatch}
	popKinds  = []Kind{Pop, TryPop, PopFor, PopBatch, TryPopBatch}
)

func generate(t *rapid.T, params suite.Params) seamrun.Input {
	in := &Input{Capacity: DrawCapacity(t), Spins: rapid.SampledFrom([]int{0, 0, 0, 1, 2}).Draw(t, "spins")}
	length := 6
	if params.Large {
		length = 60
	}
	const scriptsOnly, sequenceOnly, both = 0, 1, 2
	plan := rapid.SampledFrom([]int{scriptsOnly, scriptsOnly, both, sequenceOnly}).Draw(t, "plan")
	if plan == sequenceOnly && seldom.Draw(t, "long run", 4) {
		// Indices pass 2^8, and the sequence begins just before counts pass 2^16.
		in.Capacity = 300
		in.Laps = 1 << 16 / in.Capacity
	}
	if plan != scriptsOnly {
		in.Sequence = DrawSequence(t, in.Capacity, drawSome(t, pushKinds), drawSome(t, popKinds))
	}
	if plan == sequenceOnly {
		in.Misuse = seldom.Draw(t, "misuse", 2)
		return in
	}
	pushes, pops := drawSome(t, pushKinds), drawSome(t, popKinds)
	if rapid.Bool().Draw(t, "pauses") {
		pushes, pops = append(pushes, Pause), append(pops, Pause)
	}
	in.Producer = drawScript(t, in.Capacity, pushes, 1, length)
	in.Consumer = drawScript(t, in.Capacity, pops, 0, length)
	switch rapid.SampledFrom([]string{"nobody", "nobody", "producer", "consumer", "bystander"}).Draw(t, "closer") {
	case "producer":
		in.Producer = append(append(in.Producer, Operation{Kind: Close}), drawScript(t, in.Capacity, pushes, 0, 1)...)
	case "consumer":
		in.Consumer = append(in.Consumer, Operation{Kind: Close})
	case "bystander":
		in.Bystander = append(drawScript(t, in.Capacity, []Kind{Pause}, 0, 1), Operation{Kind: Close})
	}
	in.LateDrain = (closes(in.Consumer) || closes(in.Bystander)) && rapid.Bool().Draw(t, "late drain")
	return in
}

// generateExtreme sends more than a ringful through a ring that is large enough for the most slack, with more
// spins than the default.
func generateExtreme(t *rapid.T, _ suite.Params) seamrun.Input {
	const fullSlack, defaultSpins = 1024, 4
	in := &Input{Capacity: edge.Past(t, "capacity", fullSlack), Spins: edge.Past(t, "spins", defaultSpins)}
	singles := slices.Repeat([]Operation{{Kind: Push}}, in.Capacity/2)
	in.Producer = append([]Operation{{Kind: PushBatch, Items: in.Capacity}}, singles...)
	in.Consumer = drawScript(t, in.Capacity, popKinds, 0, 3)
	return in
}

// DrawCapacity draws a capacity, most often a tiny one.
func DrawCapacity(t *rapid.T) int {
	return rapid.SampledFrom([]int{1, 2, 1, 3, 4, 2, 5, 7, 8, 16, 17}).Draw(t, "capacity")
}

// DrawSequence draws calls for [RunSequence] in the given forms of push and
// pop. It steps the model as it goes, so every call applies, and batches are
// often one short of the room or the items left, equal to them, or one more.
func DrawSequence(t *rapid.T, capacity int, pushes, pops []Kind) []Operation {
	var sequence []Operation
	model := &reference{Ring: ring.Ring{Capacity: capacity}}
	add := func(operation Operation) {
		if model.applies(operation) {
			model.apply(operation)
			sequence = append(sequence, operation)
		}
	}
	closeAt := rapid.SampledFrom([]int{-1, -1, 1, 3, 8, 20}).Draw(t, "close at")
	t.Repeat(map[string]func(*rapid.T){
		"push": func(t *rapid.T) { add(drawOperation(t, capacity-len(model.Items), pushes)) },
		"pop":  func(t *rapid.T) { add(drawOperation(t, len(model.Items), pops)) },
		"": func(*rapid.T) {
			if len(sequence) == closeAt {
				add(Operation{Kind: Close})
			}
		},
	})
	return sequence
}

// drawSome switches some kinds off, so that those left meet each other more often.
func drawSome(t *rapid.T, kinds []Kind) (some []Kind) {
	mask := rapid.IntRange(1, 1<<len(kinds)-1).Draw(t, "kinds")
	for index, kind := range kinds {
		if mask>>index&1 == 1 {
			some = append(some, kind)
		}
	}
	return some
}

func drawScript(t *rapid.T, capacity int, kinds []Kind, least, most int) []Operation {
	script := make([]Operation, rapid.IntRange(least, most).Draw(t, "length"))
	for index := range script {
		script[index] = drawOperation(t, capacity, kinds)
	}
	return script
}

// drawOperation draws a call whose batch, if it has one, is small or close to edge.
func drawOperation(t *rapid.T, edge int, kinds []Kind) Operation {
	operation := Operation{Kind: rapid.SampledFrom(kinds).Draw(t, "kind")}
	switch {
	case operation.Kind.batch():
		operation.Items = rapid.SampledFrom([]int{2, edge, edge + 1, 1, max(edge-1, 0), 3, 2*edge + 1, 0}).Draw(t, "items")
	case operation.Kind.timed() || operation.Kind == Pause:
		// Few values, so that timers often tie.
		operation.Microseconds = rapid.SampledFrom([]int{2, 1, 4, 0}).Draw(t, "microseconds")
	}
	return operation
}

// small yields, for capacities 1 and 2 and up to 3 items, each form of push
// against the same form of pop. A close, or a turn of spinning, multiplies the
// classes of schedules many times over, so those go with fewer items.
func small() iter.Seq[seamrun.Input] {
	var inputs []seamrun.Input
	closing := []Operation{{Kind: Close}}
	for items := 1; items <= 3; items++ {
		for capacity := 1; capacity <= 2; capacity++ {
			for form := range pushKinds {
				plain := Input{Capacity: capacity, Producer: smallScript(pushKinds[form], items), Consumer: smallScript(popKinds[form], items)}
				closed, spinning := plain, plain
				closed.Producer, spinning.Spins = slices.Concat(plain.Producer, closing), 1
				if inputs = append(inputs, &plain); items < 3 {
					inputs = append(inputs, &closed, &spinning)
				}
			}
		}
	}
	return slices.Values(inputs)
}

func smallScript(kind Kind, items int) []Operation {
	operation := Operation{Kind: kind}
	if kind.batch() {
		operation.Items = items
		return []Operation{operation}
	}
	if kind.timed() {
		operation.Microseconds = 1
	}
	return slices.Repeat([]Operation{operation}, items)
}
