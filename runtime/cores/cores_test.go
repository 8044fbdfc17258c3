package cores_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/lockstep/lockstep/runtime/cores"
)

func Example() {
	var tracker cores.Tracker
	if err := tracker.AssignShare(cores.A5, 1, 0); err != nil {
		panic(err)
	}
	bit := tracker.Idle(cores.AIV).Lowest()
	core, _ := tracker.CoreID(bit)
	first, _ := tracker.Dispatch(bit)
	_, _, _ = tracker.Observe(bit, first.Ack())
	second, _ := tracker.Dispatch(bit)

	// The first FIN was overwritten before any poll saw it, and nothing is lost.
	_, completed, _ := tracker.Observe(bit, second.Fin())
	fmt.Println("core", core, "completed", completed)
	// Output: core 36 completed 2
}

func TestBitsOutsideTheMaskAreEmpty(t *testing.T) {
	for _, bit := range []int{-1, -64, 128, 192, math.MaxInt, math.MinInt} {
		if mask := cores.Bit(bit); !mask.Empty() {
			t.Errorf("Bit(%d) = %v", bit, mask)
		}
	}
	if lowest := (cores.Mask{}).Lowest(); lowest != 128 {
		t.Errorf("the lowest bit of nothing is %d", lowest)
	}
}

func TestRoomIsTheIdleCandidatesOfAFreshDevice(t *testing.T) {
	trackers, err := cores.Assign(cores.A5, 1)
	if err != nil {
		t.Fatal(err)
	}
	for bits := range math.MaxUint8 + 1 {
		shape := cores.Shape(bits)
		idle := trackers[0].Idle(shape).Count()
		if room := shape.Room(cores.A5); room != idle || (idle > 0) != (shape.Valid() && shape != cores.None) {
			t.Errorf("%v: room for %d, with %d idle candidates", shape, room, idle)
		}
	}
}

func TestDispatchCycleDoesNotAllocate(t *testing.T) {
	var tracker cores.Tracker
	allocations := testing.AllocsPerRun(10, func() {
		_ = tracker.AssignShare(cores.A5, 1, 0)
		bit := tracker.Idle(cores.AIC).Lowest()
		token, _ := tracker.Dispatch(bit)
		if _, completed, err := tracker.Observe(bit, token.Fin()); completed != 1 {
			t.Fatalf("%d completed: %v", completed, err)
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations a cycle", allocations)
	}
}
