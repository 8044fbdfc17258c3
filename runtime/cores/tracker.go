// Package cores tracks which of a scheduler's cores can take work.
//
// A device is made of clusters of three cores. With C clusters, cluster c has
// the core ids c (AIC), C+2c (AIV0) and C+2c+1 (AIV1). Each scheduler owns a
// [Tracker] for its share, and names a core by its bit in the tracker's masks.
//
// A core holds at most one running and one pending dispatch. It reports
// through one [Status] word that it overwrites, so a poll may skip reports.
package cores

import "fmt"

// Tracker is the state of one scheduler's cores. It belongs to one goroutine.
// The zero value is unassigned, and has no cores.
type Tracker struct {
	idle     Mask // cores that hold nothing
	occupied Mask // cores that cannot take another dispatch yet
	all      Mask
	aic      Mask // also the first bit of each cluster
	count    int
	ids      [MaxClusters * PerCluster]int32
	tokens   [MaxClusters * PerCluster]tokens
}

// tokens counts a core's dispatches. It holds those after completed, up to issued.
type tokens struct{ issued, completed Token }

// Class says what a cluster can do with a block of a MIX shape.
type Class uint8

// The classes of a cluster.
const (
	Reject  Class = iota // a core that the shape uses is occupied
	RunNow               // all of them are idle
	Pending              // the block would wait behind running work on some of them
)

// Clusters returns the number of clusters that the tracker owns.
func (t *Tracker) Clusters() int { return t.count / PerCluster }

// All returns every core that the tracker owns.
func (t *Tracker) All() Mask { return t.all }

// Running returns the cores that hold a dispatch: the ones worth polling.
func (t *Tracker) Running() Mask { return t.all.AndNot(t.idle) }

// Occupied returns the cores that cannot take another dispatch yet.
func (t *Tracker) Occupied() Mask { return t.occupied }

// Idle returns the candidates where a block of the shape would start at once:
// a bit per core, or for a MIX shape the first bit of each cluster. Placement
// takes the lowest. None and invalid shapes have no candidates.
func (t *Tracker) Idle(shape Shape) Mask { return t.candidates(t.idle, shape) }

// Pending returns the candidates, as for [Tracker.Idle], where a block of the
// shape can be dispatched but would wait behind running work.
func (t *Tracker) Pending(shape Shape) Mask {
	open := t.all.AndNot(t.occupied)
	return t.candidates(open, shape).AndNot(t.candidates(t.idle, shape))
}

// candidates returns the places where every core that the shape needs is usable.
func (t *Tracker) candidates(usable Mask, shape Shape) Mask {
	switch shape {
	case AIC:
		return usable.And(t.aic)
	case AIV0, AIV1:
		return usable.AndNot(t.aic)
	case AIC | AIV0:
		return t.aic.And(usable).And(usable.shiftDown(1))
	case AIC | AIV1:
		return t.aic.And(usable).And(usable.shiftDown(2))
	case AIV0 | AIV1:
		return t.aic.And(usable.shiftDown(1)).And(usable.shiftDown(2))
	case MIX:
		return t.aic.And(usable).And(usable.shiftDown(1)).And(usable.shiftDown(2))
	default:
		return Mask{}
	}
}

// Classify returns what a local cluster can do with a block of a MIX shape.
// Every cluster rejects other shapes.
func (t *Tracker) Classify(cluster int, shape Shape) (Class, error) {
	if cluster < 0 || cluster >= t.Clusters() {
		return Reject, fmt.Errorf("%w: cluster %d of %d", ErrIndex, cluster, t.Clusters())
	}
	used := shape.At(cluster * PerCluster)
	switch {
	case !shape.Mixed() || !used.And(t.occupied).Empty():
		return Reject, nil
	case used.And(t.idle) == used:
		return RunNow, nil
	}
	return Pending, nil
}

// CoreID returns the device-wide id of the core at a bit.
func (t *Tracker) CoreID(bit int) (int, error) {
	if !t.owns(bit) {
		return 0, t.badBit(bit)
	}
	return int(t.ids[bit]), nil
}

func (t *Tracker) owns(bit int) bool { return bit >= 0 && bit < t.count }

func (t *Tracker) badBit(bit int) error {
	return fmt.Errorf("%w: core bit %d of %d", ErrIndex, bit, t.count)
}
