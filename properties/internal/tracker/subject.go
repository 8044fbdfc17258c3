package tracker

import (
	"cmp"
	"fmt"
	"slices"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/subject"
	"github.com/lockstep/lockstep/internal/suite"
	model "github.com/lockstep/lockstep/model/tracker"
)

var (
	capacity      = subject.Setting{Name: "capacity", Default: 42, Least: 1, Most: 1024}
	maxSchedulers = subject.Setting{Name: "schedulers", Default: 64, Least: 1, Most: 1024}
)

// ForSubject returns the suite with another program's tracker in the runtime's
// place. The model and the generator take the limits that the program declares.
func ForSubject(command string, fixed suite.Params) (subject.Suite, error) {
	program, err := subject.Open(command, Suite.Name, capacity, maxSchedulers)
	if err != nil {
		return subject.Suite{}, err
	}
	limits := model.Limits{Clusters: program.Declared(capacity), Schedulers: program.Declared(maxSchedulers)}
	// Otherwise every case would be refused, rightly, and the check would pass on nothing.
	if _, err := model.Assign(limits, cmp.Or(fixed.Clusters, 1), cmp.Or(fixed.Schedulers, limits.Schedulers), 0); err != nil {
		return subject.Suite{}, fmt.Errorf("%w: the subject declares capacity=%d and schedulers=%d", err, limits.Clusters, limits.Schedulers)
	}
	draw := func(t *rapid.T, params suite.Params) *Input { return generate(t, params, limits) }
	run := func(in *Input, env *seamrun.Env, session *subject.Session) { in.run(env, limits, remote{session}) }
	return subject.NewSuite(program, contractGoals, draw, run), nil
}

// remote presents a subject's tracker in the model's terms.
type remote struct{ session *subject.Session }

func (r remote) assign(a Assignment) error {
	verb := "assign"
	if a.BarrierFree {
		verb = "share"
	}
	return refusal(r.session.Ask(subject.Request(verb, a.Clusters, a.Schedulers, a.index()), "ok", "refused"))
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

func (r remote) coreIDs() []int { return r.session.Query("ids", "ok ID...").Numbers }

// query leaves out the shape with no cores, which never reaches a tracker.
func (r remote) query() answers {
	var got answers
	requests, sets := []string{"running"}, []*[]int{&got.running}
	for shape := 1; shape < len(shapes); shape++ {
		requests = append(requests, subject.Request("idle", shape), subject.Request("pending", shape))
		sets = append(sets, &got.idle[shape], &got.pending[shape])
	}
	for i, reply := range r.session.QueryAll(requests, "ok BIT...") {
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
