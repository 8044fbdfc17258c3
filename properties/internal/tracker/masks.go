package tracker

import (
	"errors"

	"github.com/lockstep/lockstep/internal/seamrun"
	model "github.com/lockstep/lockstep/model/tracker"
	"github.com/lockstep/lockstep/runtime/cores"
)

// runtimeLimits are stated here, not read from the runtime, so that a change to its constants is noticed.
var runtimeLimits = model.Limits{Clusters: 42, Schedulers: 64}

// masks presents the runtime's tracker in the model's terms.
type masks struct {
	env     *seamrun.Env
	tracker cores.Tracker
}

func (m *masks) assign(a Assignment) error {
	if a.BarrierFree {
		return translate(m.tracker.AssignShare(a.Clusters, a.Schedulers, a.Scheduler))
	}
	trackers, err := cores.Assign(a.Clusters, a.Schedulers)
	if err == nil {
		m.tracker = trackers[a.index()]
	}
	return translate(err)
}

func (m *masks) shares(clusters, schedulers int, barrierFree bool) (ids [][]int) {
	// A path that refuses makes too few trackers or empty ones, which the caller reports.
	trackers, _ := cores.Assign(clusters, schedulers)
	for scheduler := range trackers {
		if barrierFree {
			trackers[scheduler] = cores.Tracker{}
			_ = trackers[scheduler].AssignShare(clusters, schedulers, scheduler)
		}
		ids = append(ids, coreIDs(&trackers[scheduler]))
	}
	return ids
}

func (m *masks) coreIDs() []int { return coreIDs(&m.tracker) }

func coreIDs(tracker *cores.Tracker) []int {
	ids := make([]int, tracker.Clusters()*cores.PerCluster)
	for bit := range ids {
		var err error
		if ids[bit], err = tracker.CoreID(bit); err != nil {
			return ids[:bit]
		}
	}
	return ids
}

func (m *masks) coreID(bit int) (int, error) {
	id, err := m.tracker.CoreID(bit)
	return id, translate(err)
}

func (m *masks) dispatch(bit int, token uint64) error {
	issued, err := m.tracker.Dispatch(bit)
	if err == nil && token != 0 && uint64(issued) != token {
		m.env.Failf("model", "token", "dispatch number %d to bit %d gets token %d", token, bit, issued)
	}
	return translate(err)
}

func (m *masks) observe(bit int, token uint64, fin bool) (completed []uint64, err error) {
	status := cores.Token(token).Ack()
	if fin {
		status = cores.Token(token).Fin()
	}
	first, count, err := m.tracker.Observe(bit, status)
	for i := range min(count, 3) { // one too many is wrong enough
		completed = append(completed, uint64(first)+uint64(i))
	}
	return completed, translate(err)
}

func (m *masks) query() answers {
	got := answers{running: m.list(m.tracker.Running())}
	for i := range shapes {
		got.idle[i], got.pending[i] = m.list(m.tracker.Idle(cores.Shape(i))), m.list(m.tracker.Pending(cores.Shape(i)))
	}
	return got
}

func (m *masks) occupied() []int { return m.list(m.tracker.Occupied()) }

func (m *masks) takes(shape Shape, candidate int) []int {
	return m.list(cores.Shape(shape.bits()).At(candidate))
}

func (m *masks) classify(cluster int, shape Shape) (model.Class, error) {
	class, err := m.tracker.Classify(cluster, cores.Shape(shape.bits()))
	return map[cores.Class]model.Class{cores.RunNow: model.RunNow, cores.Pending: model.Pending}[class], translate(err)
}

// list walks a mask as a scheduler does, and checks its other methods on the way.
func (m *masks) list(mask cores.Mask) []int {
	count := mask.Count()
	bits := make([]int, 0, count)
	rest := mask
	for ; !rest.Empty() && len(bits) < count && mask.Has(rest.Lowest()); rest = rest.Rest() {
		bits = append(bits, rest.Lowest())
	}
	if len(bits) != count || !rest.Empty() {
		m.env.Failf("model", "mask methods", "mask %v counts %d bits, but walking it gives %v and leaves %v", mask, count, bits, rest)
	}
	return bits
}

// translate turns one of the runtime's refusals into the model's.
func translate(err error) error {
	if err == nil {
		return nil
	}
	for _, pair := range [][2]error{
		{cores.ErrClusters, model.ErrClusters}, {cores.ErrSchedulers, model.ErrSchedulers},
		{cores.ErrCapacity, model.ErrCapacity}, {cores.ErrIndex, model.ErrIndex}, {cores.ErrOccupied, model.ErrOccupied},
	} {
		if errors.Is(err, pair[0]) {
			return pair[1]
		}
	}
	return err
}
