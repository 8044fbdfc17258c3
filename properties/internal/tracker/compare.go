package tracker

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/picture"
	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/suite"
	model "github.com/lockstep/lockstep/model/tracker"
)

// compareErrors makes a call that names an index, and judges whether it is refused as the model says.
func (r *runner) compareErrors(action func() string, index int, want error, call func() error) {
	if want == nil {
		if got := call(); got != nil {
			r.env.Failf("model", "valid call refused", "%s is valid, but fails: %v", action(), got)
		}
		return
	}
	r.reachRefusal(want, index)
	invariant := "bounds"
	if errors.Is(want, model.ErrOccupied) {
		invariant = "model"
	}
	switch got := recovered(call); {
	case got == nil:
		r.env.Failf(invariant, "accepted: "+want.Error(), "%s is accepted, but must be refused: %v", action(), want)
	case !errors.Is(got, want) && !errors.Is(got, errRefused):
		r.env.Failf(invariant, "not refused by name: "+want.Error(), "%s must be refused (%v), but: %v", action(), want, got)
	}
}

// recovered turns a panic into an error: running off an array is how a missing check shows in Go.
func recovered(call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return call()
}

func (r *runner) reachRefusal(refusal error, index int) {
	switch {
	case errors.Is(refusal, model.ErrCapacity):
		r.env.Reach(goalOverCapacity)
	case errors.Is(refusal, model.ErrOccupied):
		r.env.Reach(goalOccupied)
	case !errors.Is(refusal, model.ErrIndex):
		r.env.Reach(goalBadCount)
	case index < 0:
		r.env.Reach(goalBelow)
	default:
		r.env.Reach(goalAbove)
	}
}

// answers is what a tracker says to every query. Candidates are indexed as shapes is.
type answers struct {
	running       []int
	idle, pending [8][]int
}

func (a answers) idleCores() []int {
	return slices.Sorted(slices.Values(slices.Concat(a.idle[1], a.idle[2])))
}

// compareQueries compares every mask. They share one cause, since a bug in the
// state shows in whichever query happens to come first.
func (r *runner) compareQueries() {
	const cause = "core masks"
	want, got := answers{running: r.model.Running()}, r.tracker.query()
	for i, shape := range shapes {
		want.idle[i], want.pending[i] = r.model.Candidates(shape.model(), model.RunNow), r.model.Candidates(shape.model(), model.Pending)
	}
	if r.env.Tracing() {
		r.show(want, got)
	}
	r.compareQuery(cause, topic("the running bits"), want.running, got.running, "running")
	if r.inspector != nil {
		compare(r.env, cause, topic("the occupied bits"), r.model.Occupied(), r.inspector.occupied())
	}
	for i, shape := range shapes {
		r.compareQuery(cause, topic("the idle candidates for %s", shape), want.idle[i], got.idle[i], "idle", i)
		r.compareQuery(cause, topic("the pending candidates for %s", shape),
			want.pending[i], got.pending[i], "pending", i)
	}
}

func (r *runner) compareIDs() {
	r.compareQuery("core ids", topic("the core ids"), ids(r.model), r.tracker.coreIDs(), "ids")
}

// compareQuery is compare for what a subject is asked by verb and numbers. It shows a wrong reply in the explanation.
func (r *runner) compareQuery(cause string, what func() string, want, got []int, verb string, numbers ...int) {
	if asked, isSubject := r.tracker.(remote); isSubject && !slices.Equal(want, got) {
		asked.quote(verb, numbers...)
	}
	compare(r.env, cause, what, want, got)
}

// comparePaths checks the share of every scheduler, by both paths.
func (r *runner) comparePaths(a Assignment) {
	if r.inspector == nil {
		return
	}
	for _, barrierFree := range []bool{false, true} {
		shares := r.inspector.shares(a.Clusters, a.Schedulers, barrierFree)
		if len(shares) != a.Schedulers {
			r.env.Failf("model", "paths disagree", "assigning %v makes %d trackers", Assignment{a.Clusters, a.Schedulers, 0, barrierFree}, len(shares))
		}
		for scheduler, got := range shares {
			share := Assignment{a.Clusters, a.Schedulers, scheduler, barrierFree}
			want, _ := share.model(r.limits) // the counts were just accepted
			compare(r.env, "paths disagree", topic("the core ids of %v", share), ids(want), got)
		}
	}
}

func ids(tracker *model.Tracker) []int {
	ids := make([]int, len(tracker.Cores))
	for bit, core := range tracker.Cores {
		ids[bit] = core.ID
	}
	return ids
}

func compare[T int | uint64](env *seamrun.Env, cause string, what func() string, want, got []T) {
	if slices.Equal(want, got) {
		return
	}
	message := what() + " differ from the model's"
	if missing := without(want, got); len(missing) > 0 {
		message += fmt.Sprintf("; missing %v", missing)
	}
	if extra := without(got, want); len(extra) > 0 {
		message += fmt.Sprintf("; extra %v", extra)
	}
	env.Fail(search.Violation{Invariant: "model", Cause: cause, Message: message, Diff: suite.Diff(want, got)})
}

// without returns the first few of these that are not among those.
func without[T comparable](these, those []T) []T {
	rest := slices.DeleteFunc(slices.Clone(these), func(one T) bool { return slices.Contains(those, one) })
	return rest[:min(len(rest), 12)]
}

func (r *runner) show(want, got answers) {
	r.env.Show(picture.View{Cores: &picture.CoresView{Clusters: r.model.Clusters(), Masks: []picture.CoreMask{
		{Name: "idle (model)", Bits: want.idleCores()},
		{Name: "idle (tracker)", Bits: got.idleCores()},
		{Name: "running (model)", Bits: want.running},
		{Name: "running (tracker)", Bits: got.running},
		{Name: "occupied (model)", Bits: r.model.Occupied()},
	}}})
}
