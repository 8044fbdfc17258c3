// Package tracker is the reference for the core tracker: a list of cores, each
// with the dispatches it holds. It has no masks, so it has no width to outgrow.
package tracker

import (
	"errors"
	"slices"
)

// PerCluster is the number of cores in a cluster: AIC, AIV0 and AIV1, in that order.
const PerCluster = 3

// The refusals. A refused call changes nothing.
var (
	ErrClusters   = errors.New("cluster count out of range")
	ErrSchedulers = errors.New("scheduler count out of range")
	ErrCapacity   = errors.New("too many clusters for one scheduler")
	ErrIndex      = errors.New("index out of range")
	ErrOccupied   = errors.New("core is occupied")
)

// Limits are the sizes that an implementation supports.
type Limits struct {
	Clusters   int // per scheduler
	Schedulers int
}

// Shape says which cores of a cluster a block needs. A lone vector core means either one.
type Shape struct{ AIC, AIV0, AIV1 bool }

// Parts returns the places in a cluster that the shape names.
func (s Shape) Parts() []int {
	parts := make([]int, 0, PerCluster)
	for part, used := range []bool{s.AIC, s.AIV0, s.AIV1} {
		if used {
			parts = append(parts, part)
		}
	}
	return parts
}

// Class says what some cores can do with a block that needs them all.
type Class int

// The classes.
const (
	Reject  Class = iota // one of them is occupied
	RunNow               // all are idle
	Pending              // it would wait behind running work
)

// Core is one core's state. A token of 0 means none.
type Core struct {
	ID               int
	Occupied         bool
	Running, Pending uint64
	Issued           uint64 // the latest token handed out
}

// Tracker is one scheduler's cores. The zero value has none.
type Tracker struct {
	Cores []Core // cluster by cluster; a core's index is its bit
}

// Assign returns the tracker of one scheduler.
func Assign(limits Limits, clusters, schedulers, scheduler int) (*Tracker, error) {
	switch {
	case clusters < 1:
		return nil, ErrClusters
	case schedulers < 1 || schedulers > limits.Schedulers:
		return nil, ErrSchedulers
	case clusters > limits.Clusters*schedulers:
		return nil, ErrCapacity
	case scheduler < 0 || scheduler >= schedulers:
		return nil, ErrIndex
	}
	t := &Tracker{Cores: slices.Grow([]Core(nil), PerCluster*((clusters-scheduler+schedulers-1)/schedulers))}
	for c := range clusters {
		if c%schedulers == scheduler {
			t.Cores = append(t.Cores, Core{ID: c}, Core{ID: clusters + 2*c}, Core{ID: clusters + 2*c + 1})
		}
	}
	return t, nil
}

// Clusters returns the number of clusters owned.
func (t *Tracker) Clusters() int { return len(t.Cores) / PerCluster }

// Running returns the cores that hold a dispatch.
func (t *Tracker) Running() []int { return t.where(func(core Core) bool { return core.Running != 0 }) }

// Occupied returns the cores that cannot take a dispatch.
func (t *Tracker) Occupied() []int { return t.where(func(core Core) bool { return core.Occupied }) }

func (t *Tracker) where(holds func(Core) bool) []int {
	found := make([]int, 0, len(t.Cores))
	for bit, core := range t.Cores {
		if holds(core) {
			found = append(found, bit)
		}
	}
	return found
}

// Candidates returns the places of that class for a shape: cores, or for a
// shape of several cores the first core of each cluster.
func (t *Tracker) Candidates(shape Shape, class Class) []int {
	parts := shape.Parts()
	found := make([]int, 0, len(t.Cores))
	for bit := range t.Cores {
		first := bit%PerCluster == 0
		switch {
		case len(parts) > 1 && first && t.class(bit, parts) == class,
			len(parts) == 1 && first == shape.AIC && t.class(bit, []int{0}) == class:
			found = append(found, bit)
		}
	}
	return found
}

// Takes returns the cores that a block takes when placed at a candidate.
func Takes(shape Shape, candidate int) []int {
	parts := shape.Parts()
	if len(parts) < 2 {
		return []int{candidate}
	}
	for i := range parts {
		parts[i] += candidate
	}
	return parts
}

// Classify returns a local cluster's class for a shape of several cores, and Reject for others.
func (t *Tracker) Classify(cluster int, shape Shape) (Class, error) {
	if cluster < 0 || cluster >= t.Clusters() {
		return Reject, ErrIndex
	}
	if len(shape.Parts()) < 2 {
		return Reject, nil
	}
	return t.class(cluster*PerCluster, shape.Parts()), nil
}

func (t *Tracker) class(base int, parts []int) Class {
	switch {
	case slices.ContainsFunc(parts, func(part int) bool { return t.Cores[base+part].Occupied }):
		return Reject
	case slices.ContainsFunc(parts, func(part int) bool { return t.Cores[base+part].Running != 0 }):
		return Pending
	}
	return RunNow
}

// Core returns the core at a bit.
func (t *Tracker) Core(bit int) (*Core, error) {
	if bit < 0 || bit >= len(t.Cores) {
		return nil, ErrIndex
	}
	return &t.Cores[bit], nil
}

// Dispatch hands a core its next token.
func (t *Tracker) Dispatch(bit int) (uint64, error) {
	core, err := t.Core(bit)
	if err != nil {
		return 0, err
	}
	if core.Occupied {
		return 0, ErrOccupied
	}
	core.Occupied = true
	core.Issued++
	if core.Running == 0 {
		core.Running = core.Issued
	} else {
		core.Pending = core.Issued
	}
	return core.Issued, nil
}

// Observe applies a core's status, an ACK or a FIN of a token, and returns the tokens it completes.
func (t *Tracker) Observe(bit int, token uint64, fin bool) (completed []uint64, err error) {
	core, err := t.Core(bit)
	if err != nil || token == 0 {
		return nil, err
	}
	switch {
	case token == core.Running && core.Pending != 0:
		// The pending task's own status will settle both.
	case token == core.Running && !fin:
		core.Occupied = false
	case token == core.Running:
		completed = []uint64{core.Running}
		core.Running, core.Occupied = 0, false
	case token == core.Pending && !fin:
		completed = []uint64{core.Running}
		core.Running, core.Pending, core.Occupied = core.Pending, 0, false
	case token == core.Pending:
		completed = []uint64{core.Running, core.Pending}
		core.Running, core.Pending, core.Occupied = 0, 0, false
	}
	return completed, nil
}
