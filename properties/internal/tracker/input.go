package tracker

import (
	"fmt"
	"iter"
	"slices"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/explain"
	model "github.com/lockstep/lockstep/model/tracker"
)

// Limits on a case, far above what the generator makes. Counts and indices
// have none: bad ones are there to be refused.
const (
	maxOperations = 20_000
	maxRepeats    = 1 << 17
)

// Kind says what an operation does.
type Kind string

// The operations. The first two choose among what the state allows, modulo how
// many choices there are. The others take Index as it is, valid or not.
const (
	Place    Kind = "place"    // dispatch a block of Shape at idle, or Pending, candidate number Index
	Report   Kind = "report"   // busy core number Index reports on its running, or Pending, dispatch
	Dispatch Kind = "dispatch" // dispatch to the core at bit Index
	Status   Kind = "status"   // the core at bit Index reports on Token
	CoreID   Kind = "core_id"  // ask for the id of the core at bit Index
	Classify Kind = "classify" // ask for the class of local cluster Index for Shape
	Assign   Kind = "assign"   // assign the tracker again
	Cycle    Kind = "cycle"    // dispatch to the core at bit Index, and see that finish
)

var kinds = []Kind{Place, Report, Dispatch, Status, CoreID, Classify, Assign, Cycle}

// Shape names the cores that a block needs.
type Shape string

// shapes lists every shape, at the index whose bits are AIC, AIV0 and AIV1.
var shapes = []Shape{"none", "aic", "aiv0", "aic+aiv0", "aiv1", "aic+aiv1", "aiv0+aiv1", "aic+aiv0+aiv1"}

func (s Shape) bits() int { return slices.Index(shapes, s) }

func (s Shape) model() model.Shape {
	bits := s.bits()
	return model.Shape{AIC: bits&1 != 0, AIV0: bits&2 != 0, AIV1: bits&4 != 0}
}

// Assignment gives a tracker its share of a device.
type Assignment struct {
	Clusters   int `json:"clusters"`
	Schedulers int `json:"schedulers"`
	// Scheduler is whose share. The serial path takes no index, so there it counts modulo Schedulers.
	Scheduler   int  `json:"scheduler"`
	BarrierFree bool `json:"barrier_free,omitempty"`
}

func (a Assignment) String() string {
	path := "serial"
	if a.BarrierFree {
		path = "barrier-free"
	}
	return fmt.Sprintf("%s, %s, %s share %d", explain.Count(a.Clusters, "cluster"), explain.Count(a.Schedulers, "scheduler"), path, a.index())
}

func (a Assignment) index() int {
	if a.BarrierFree || a.Schedulers < 1 {
		return a.Scheduler
	}
	return int(uint(a.Scheduler) % uint(a.Schedulers))
}

// Operation is one step of a scheduler. One that does not apply is skipped.
type Operation struct {
	Kind       Kind        `json:"kind"`
	Index      int         `json:"index,omitempty"`
	Shape      Shape       `json:"shape,omitempty"`
	Pending    bool        `json:"pending,omitempty"`
	Fin        bool        `json:"fin,omitempty"` // a FIN rather than an ACK
	Token      uint32      `json:"token,omitempty"`
	Repeats    int         `json:"repeats,omitempty"` // place, report or cycle that many more times
	Assignment *Assignment `json:"assignment,omitempty"`
}

// Input is a tracker's first assignment and what is then done to it.
type Input struct {
	Assignment
	Steps []Operation `json:"operations"`
	// Device keeps --clusters and --schedulers for a replay, if they ask more than a subject's tracker holds.
	Device Device `json:"device,omitzero" shrink:"-"`
}

// A Device is what a subject's tracker has to fit. A count of 0 is left to the subject.
type Device struct {
	Clusters   int `json:"clusters,omitempty"`
	Schedulers int `json:"schedulers,omitempty"`
}

// Validate refuses what Run cannot run.
func (in *Input) Validate() error {
	if len(in.Steps) > maxOperations {
		return fmt.Errorf("%d operations, at most %d are allowed", len(in.Steps), maxOperations)
	}
	if in.Device.Clusters < 0 || in.Device.Schedulers < 0 {
		return fmt.Errorf("the device has %d clusters and %d schedulers, need 0 or more",
			in.Device.Clusters, in.Device.Schedulers)
	}
	for i, step := range in.Steps {
		if err := step.validate(); err != nil {
			return fmt.Errorf("operation %d %w", i, err)
		}
	}
	return nil
}

func (step Operation) validate() error {
	switch {
	case !slices.Contains(kinds, step.Kind):
		return fmt.Errorf("has kind %q, need one of %v", step.Kind, kinds)
	case (step.Kind == Place || step.Kind == Classify) && step.Shape.bits() < 0:
		return fmt.Errorf("has shape %q, need one of %v", step.Shape, shapes)
	case (step.Kind == Place || step.Kind == Report) && step.Index < 0:
		return fmt.Errorf("has index %d, need 0 or more", step.Index)
	case step.Repeats < 0 || step.Repeats > maxRepeats:
		return fmt.Errorf("has %d repeats, need 0 to %d", step.Repeats, maxRepeats)
	case step.Kind == Assign && step.Assignment == nil:
		return fmt.Errorf("has kind %q but no assignment", step.Kind)
	}
	return nil
}

// Operations returns the number of operations after the first assignment.
func (in *Input) Operations() int { return len(in.Steps) }

func (in *Input) String() string {
	return fmt.Sprintf("%v, %s", in.Assignment, explain.Count(len(in.Steps), "operation"))
}

// Smaller starts from a later assignment, or gives the same share to fewer schedulers.
func (in *Input) Smaller() iter.Seq[search.Input] {
	return func(yield func(search.Input) bool) {
		for i, step := range in.Steps {
			if step.Kind == Assign && !yield(&Input{Assignment: *step.Assignment, Steps: slices.Clone(in.Steps[i+1:])}) {
				return
			}
		}
		for schedulers := 1; schedulers < min(in.Schedulers, 4) && in.Clusters > 0; schedulers++ {
			share := (in.Clusters-1)/in.Schedulers + 1
			fewer := Assignment{Clusters: share * schedulers, Schedulers: schedulers, Scheduler: min(in.Scheduler, 0), BarrierFree: in.BarrierFree}
			if !yield(&Input{Assignment: fewer, Steps: slices.Clone(in.Steps)}) {
				return
			}
		}
	}
}
