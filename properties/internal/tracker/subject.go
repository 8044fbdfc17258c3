package tracker

import (
	"fmt"
	"iter"
	"slices"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search/explain"
	"github.com/lockstep/lockstep/internal/subject"
	"github.com/lockstep/lockstep/internal/suite"
	model "github.com/lockstep/lockstep/model/tracker"
)

var (
	capacity       = subject.Setting{Name: "capacity", Default: 42, Least: 1, Most: 1024}
	deviceClusters = subject.Setting{Name: "clusters", Default: 0, Least: 1, Most: 1 << 20}
	maxSchedulers  = subject.Setting{Name: "schedulers", Default: 64, Least: 1, Most: 1024}
	minSchedulers  = subject.Setting{Name: "min_schedulers", Default: 1, Least: 1, Most: 1024}
)

// ForSubject returns the suite with another program's tracker in the runtime's
// place. The model and the generator take the limits that the program declares.
func ForSubject(command string, fixed suite.Params) (subject.Suite, error) {
	program, err := subject.Open(command, Suite.Name, capacity, deviceClusters, maxSchedulers, minSchedulers)
	if err != nil {
		return subject.Suite{}, err
	}
	declared := scope{
		Limits:         model.Limits{Clusters: program.Declared(capacity), Schedulers: program.Declared(maxSchedulers)},
		deviceClusters: program.Declared(deviceClusters),
		minSchedulers:  program.Declared(minSchedulers),
	}
	if declared.minSchedulers > declared.Schedulers {
		return subject.Suite{}, fmt.Errorf("the subject declares min_schedulers=%d, more than its schedulers=%d",
			declared.minSchedulers, declared.Schedulers)
	}
	given := Device{Clusters: fixed.Clusters, Schedulers: fixed.Schedulers}
	if err := declared.allows(given); err != nil {
		return subject.Suite{}, err
	}
	whole, tooSmall := declared.overflow(given)
	draw := func(t *rapid.T, params suite.Params) *Input {
		if tooSmall { // the verdict is known, so it must not depend on the seed or the budget
			return &Input{Assignment: whole, Device: given}
		}
		return generate(t, params, declared)
	}
	opened := subject.NewSuite(program, declared.goals(), draw, declared.runSubject)
	opened.Small = declared.small
	opened.SmallScope = fmt.Sprintf("both assignment paths for every cluster count up to one past the most "+
		"on %d-%d schedulers, and every list of 4 steps on one core", declared.minSchedulers, declared.minSchedulers+1)
	if tooSmall {
		only := []seamrun.Input{&Input{Assignment: whole}}
		opened.Small = func() iter.Seq[seamrun.Input] { return slices.Values(only) }
		opened.SmallScope = "the assignment of the whole device"
	}
	return opened, nil
}

// goals leaves out a full tracker if the device is too small to fill one.
func (s scope) goals() []string {
	canFill := s.mostClusters(s.minSchedulers) > (s.Clusters-1)*s.minSchedulers
	return slices.DeleteFunc(slices.Clone(contractGoals), func(goal string) bool {
		return goal == goalFullTracker && !canFill
	})
}

func (s scope) runSubject(in *Input, env *seamrun.Env, session *subject.Session) {
	if err := s.allows(in.Device); err != nil { // the subject has changed since the case was saved
		env.GiveUp(err.Error())
	}
	in.run(env, s.Limits, remote{env: env, session: session, scope: s, given: in.Device})
}

// remote presents a subject's tracker in the model's terms.
type remote struct {
	env     *seamrun.Env
	session *subject.Session
	scope   scope
	given   Device
}

func (r remote) assign(a Assignment) error {
	verb := "assign"
	if a.BarrierFree {
		verb = "share"
	}
	err := refusal(r.session.Ask(subject.Request(verb, a.Clusters, a.Schedulers, a.index()), "ok", "refused"))
	// Either reply fails: the tracker refuses its device, or takes more than it says that it holds.
	whole, tooSmall := r.scope.overflow(r.given)
	if tooSmall && a.Clusters == whole.Clusters && a.Schedulers == whole.Schedulers {
		r.failTooSmall(whole)
	}
	switch {
	case err == nil:
		return nil
	case r.scope.mayDecline(a):
		return errDeclined
	case a.Clusters > 1 && r.scope.deviceClusters == 0:
		advice := deviceClusters.Advice(fmt.Sprintf("the device has fewer than %d clusters", a.Clusters))
		return fmt.Errorf("%w\n%s", err, advice)
	case a.Schedulers == r.scope.minSchedulers && a.Schedulers < r.scope.Schedulers:
		return fmt.Errorf("%w\n%s", err, r.schedulersAdvice())
	}
	return err
}

func (r remote) failTooSmall(whole Assignment) {
	message := fmt.Sprintf("the tracker is too small for the device: %s on %s need a capacity of %d, "+
		"and the subject declares capacity=%d", explain.Count(whole.Clusters, "cluster"),
		explain.Count(whole.Schedulers, "scheduler"), (whole.Clusters-1)/whole.Schedulers+1, r.scope.Clusters)
	if r.given.Schedulers == 0 && whole.Clusters <= r.scope.Clusters*r.scope.Schedulers {
		message += "\n" + r.schedulersAdvice()
	}
	r.env.Failf("bounds", "tracker too small for the device", "%s", message)
}

func (r remote) schedulersAdvice() string {
	return minSchedulers.Advice("the device always has more than " + explain.Count(r.scope.minSchedulers, "scheduler"))
}

func (r remote) dispatch(bit int, token uint64) error {
	// The model has no token for a dispatch that it refuses, and 0 alone could be a reason to refuse.
	return refusal(r.session.Ask(subject.Request("dispatch", bit, max(int(token), 1)), "ok", "refused"))
}

func (r remote) observe(bit int, token uint64, fin bool) (completed []uint64, err error) {
	verb := "ack"
	if fin {
		verb = "fin"
	}
	reply := r.session.Ask(subject.Request(verb, bit, int(token)), "ok TOKEN...", "refused")
	for _, number := range reply.Numbers {
		completed = append(completed, uint64(number))
	}
	return completed, refusal(reply)
}

func (r remote) coreIDs() []int { return r.session.Query([]string{"ids"}, "ok ID...")[0].Numbers }

func (r remote) quote(verb string, numbers ...int) {
	r.session.Quote(subject.Request(verb, numbers...))
}

// query leaves out the shape with no cores, which never reaches a tracker.
func (r remote) query() answers {
	var got answers
	requests, sets := []string{"running"}, []*[]int{&got.running}
	for shape := 1; shape < len(shapes); shape++ {
		requests = append(requests, subject.Request("idle", shape), subject.Request("pending", shape))
		sets = append(sets, &got.idle[shape], &got.pending[shape])
	}
	for i, reply := range r.session.Query(requests, "ok BIT...") {
		*sets[i] = slices.Sorted(slices.Values(reply.Numbers))
	}
	return got
}

func refusal(reply subject.Reply) error {
	if reply.Word == "refused" {
		return errRefused
	}
	return nil
}
