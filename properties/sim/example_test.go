package sim_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/properties/sim"
	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
)

// A ring passes items from one producer to one consumer.
type ring struct {
	slots          []atomic.Int64
	pushed, popped atomic.Int64
}

func (r *ring) push(item int64) {
	for r.pushed.Load()-r.popped.Load() == int64(len(r.slots)) {
		seam.Yield()
	}
	r.slots[int(r.pushed.Load())%len(r.slots)].Store(item)
	r.pushed.Add(1)
}

// pushEarly publishes the slot before it fills it.
func (r *ring) pushEarly(item int64) {
	for r.pushed.Load()-r.popped.Load() == int64(len(r.slots)) {
		seam.Yield()
	}
	r.slots[int(r.pushed.Add(1)-1)%len(r.slots)].Store(item)
}

func (r *ring) pop() int64 {
	for r.pushed.Load() == r.popped.Load() {
		seam.Yield()
	}
	defer r.popped.Add(1)
	return r.slots[int(r.popped.Load())%len(r.slots)].Load()
}

// inOrder is the property: items come out as they went in.
func inOrder(push func(*ring, int64)) func(*sim.T) {
	return func(t *sim.T) {
		r := &ring{slots: make([]atomic.Int64, t.Draw("capacity", 1, 2))}
		items := int64(t.Draw("items", 0, 3))
		seam.Go("producer", func() {
			for item := range items {
				push(r, item+1)
			}
		})
		for item := range items {
			if got := r.pop(); got != item+1 {
				t.Fatalf("popped %d, want %d", got, item+1)
			}
		}
	}
}

// In a test, Check also saves a failure, and prints the command that replays it.
func TestRing(t *testing.T) {
	sim.Check(t, sim.Config{Schedules: 200}, inOrder((*ring).push))
}

func Example() {
	fmt.Println(sim.Run(sim.Config{Exhaustive: true}, inOrder((*ring).push)).Verdict)

	broken := sim.Run(sim.Config{Seed: 1}, inOrder((*ring).pushEarly))
	fmt.Println(broken.Verdict)
	fmt.Println(strings.Join(strings.Split(broken.Report, "\n")[1:3], "\n"))
	// Output:
	// held
	// violated
	//   capacity 1, items 1, 1 preemption (shrunk)
	//   popped 0, want 1
}
