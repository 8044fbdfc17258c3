package tracker

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/seamrun"
	model "github.com/lockstep/lockstep/model/tracker"
)

// implementation is a tracker under test, in the model's terms: the runtime's, or a subject's.
// It refuses with the model's errors, or with errRefused if it gives no cause.
type implementation interface {
	assign(Assignment) error
	coreIDs() []int
	dispatch(bit int, token uint64) error
	observe(bit int, token uint64, fin bool) (completed []uint64, err error)
	query() answers
}

// inspector is what the runtime's tracker answers beyond the contract of a subject.
type inspector interface {
	coreID(bit int) (int, error)
	classify(cluster int, shape Shape) (model.Class, error)
	occupied() []int
	takes(shape Shape, candidate int) []int
	// shares returns every scheduler's core ids, by one path.
	shares(clusters, schedulers int, barrierFree bool) [][]int
}

var (
	errRefused = errors.New("refused")
	// errDeclined is a subject's refusal of an assignment that the model takes, but that its device never needs.
	errDeclined = errors.New("declined")
)

type runner struct {
	env       *seamrun.Env
	limits    model.Limits
	model     *model.Tracker
	tracker   implementation
	inspector inspector // nil for a subject
}

// Run runs the operations on the runtime's tracker beside the model.
func (in *Input) Run(env *seamrun.Env) { in.run(env, runtimeLimits, &masks{env: env}) }

func (in *Input) run(env *seamrun.Env, limits model.Limits, tracker implementation) {
	r := &runner{env: env, limits: limits, model: &model.Tracker{}, tracker: tracker}
	r.inspector, _ = tracker.(inspector)
	r.compareIDs()
	r.compareQueries()
	r.apply(Operation{Kind: Assign, Assignment: &in.Assignment})
	for _, step := range in.Steps {
		r.apply(step)
	}
	r.compareIDs()
}

func (r *runner) apply(step Operation) {
	applied := false
	for call := range calls(r.model, step) {
		applied = true
		switch call.kind {
		case Assign:
			r.assign(*step.Assignment)
		case Place:
			r.place(step.Shape, call.index)
		case Dispatch:
			r.dispatch(call.index)
		case Status:
			r.observe(call)
		default:
			r.inspect(step)
		}
	}
	if applied {
		r.compareQueries()
	}
}

// narrates is false for a subject, whose explanation has the protocol's own lines.
func (r *runner) narrates() bool { return r.env.Tracing() && r.inspector != nil }

func (r *runner) assign(a Assignment) {
	if r.narrates() {
		r.env.Notef("assigns %v", a)
	}
	assigned, refusal := a.model(r.limits)
	declined := false
	r.compareErrors(topic("assigning %v", a), a.Scheduler, refusal, func() error {
		err := r.tracker.assign(a)
		declined = errors.Is(err, errDeclined)
		if declined {
			return nil
		}
		return err
	})
	if refusal == nil && !declined {
		r.model = assigned
		r.reachAssigned(a)
		r.comparePaths(a)
	}
	r.compareIDs()
}

func (r *runner) reachAssigned(a Assignment) {
	if a.BarrierFree {
		r.env.Reach(goalBarrierFree)
	} else {
		r.env.Reach(goalSerial)
	}
	if r.model.Clusters() == r.limits.Clusters {
		r.env.Reach(goalFullTracker)
	}
}

func (r *runner) place(shape Shape, candidate int) {
	bits := model.Takes(shape.model(), candidate)
	busy := func(bit int) bool { return r.model.Cores[bit].Running != 0 }
	if slices.ContainsFunc(bits, busy) && slices.ContainsFunc(bits, func(bit int) bool { return !busy(bit) }) {
		r.env.Reach(goalMixPending)
	}
	if r.inspector == nil {
		return
	}
	if bits[0] < 64 && bits[len(bits)-1] >= 64 {
		r.env.Reach(goalStraddle)
	}
	compare(r.env, "placement", topic("the bits that %s takes at bit %d", shape, candidate), bits, r.inspector.takes(shape, candidate))
}

func (r *runner) dispatch(bit int) {
	if r.narrates() {
		r.env.Notef("dispatches to bit %d", bit)
	}
	token, refusal := r.model.Dispatch(bit)
	r.compareErrors(topic("dispatching to bit %d", bit), bit, refusal, func() error { return r.tracker.dispatch(bit, token) })
	if refusal == nil && bit > 63 && r.inspector != nil {
		r.env.Reach(goalHighBit)
	}
}

func (r *runner) observe(status call) {
	word := "ACK"
	if status.fin {
		word = "FIN"
	}
	if r.narrates() {
		r.env.Notef("sees %s of token %d at bit %d", word, status.token, status.index)
	}
	r.reachStatus(status)
	action := topic("%s of token %d at bit %d", word, status.token, status.index)
	want, refusal := r.model.Observe(status.index, status.token, status.fin)
	var got []uint64
	r.compareErrors(action, status.index, refusal, func() (err error) {
		got, err = r.tracker.observe(status.index, status.token, status.fin)
		return err
	})
	compare(r.env, "completions", func() string { return "the tokens completed by " + action() }, want, got)
}

func (r *runner) reachStatus(status call) {
	core, err := r.model.Core(status.index)
	switch {
	case err != nil || status.token == 0:
	case status.token <= core.Issued && status.token != core.Running && status.token != core.Pending:
		r.env.Reach(goalStaleToken)
	case status.token == core.Pending && status.fin:
		r.env.Reach(goalTwoAtOnce)
	case status.token == core.Pending:
		r.env.Reach(goalPromotion)
	case status.token == core.Running && status.fin && core.Pending != 0:
		r.env.Reach(goalHeldBack)
	}
}

// inspect asks one of the questions that take an index.
func (r *runner) inspect(step Operation) {
	if r.inspector == nil {
		return
	}
	if step.Kind == CoreID {
		_, refusal := r.model.Core(step.Index) // compareIDs checks the ids themselves
		r.compareErrors(topic("asking for the id at bit %d", step.Index), step.Index, refusal, func() error {
			_, err := r.inspector.coreID(step.Index)
			return err
		})
		return
	}
	action := topic("classifying cluster %d for %s", step.Index, step.Shape)
	want, refusal := r.model.Classify(step.Index, step.Shape.model())
	var got model.Class
	r.compareErrors(action, step.Index, refusal, func() (err error) {
		got, err = r.inspector.classify(step.Index, step.Shape)
		return err
	})
	if got != want {
		names := map[model.Class]string{model.Reject: "reject", model.RunNow: "run now", model.Pending: "pending"}
		r.env.Failf("model", "cluster class", "%s: the model says %s, the tracker says %s", action(), names[want], names[got])
	}
}

// topic puts off formatting what a message is about until there is a failure.
func topic(format string, arguments ...any) func() string {
	return func() string { return fmt.Sprintf(format, arguments...) }
}
