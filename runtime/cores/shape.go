package cores

import "fmt"

// Shape is the set of cores that one block of a task needs. Two or more of
// them, such as AIC|AIV0, make a MIX shape, which takes exactly those cores of
// one cluster. A lone AIV0 or AIV1 runs on either vector core.
type Shape uint8

// The shapes, and the cores they are made of.
const (
	None Shape = 0 // a dummy, which completes without a core
	AIC  Shape = 1
	AIV0 Shape = 2
	AIV1 Shape = 4
	AIV        = AIV0              // either vector core
	MIX        = AIC | AIV0 | AIV1 // a whole cluster
)

// Valid reports whether the shape names only cores that a cluster has.
func (s Shape) Valid() bool { return s <= MIX }

// Mixed reports whether the shape is valid and needs two or more cores.
func (s Shape) Mixed() bool { return s&(s-1) != 0 && s <= MIX }

// At returns the cores that a block takes when it is placed at a candidate,
// which is a bit of [Tracker.Idle] or [Tracker.Pending] for this shape.
func (s Shape) At(candidate int) Mask {
	if !s.Mixed() {
		return Bit(candidate)
	}
	used, at := uint64(s), uint(candidate)
	return Mask{used << at, used>>(64-at) | used<<(at-64)}
}

// Room returns how many blocks of the shape can run at once on that many clusters.
func (s Shape) Room(clusters int) int {
	switch {
	case s == None || !s.Valid():
		return 0
	case s == AIV0 || s == AIV1:
		return 2 * clusters
	}
	return clusters
}

// String returns the shape's name, such as "aiv" or "aic+aiv1".
func (s Shape) String() string {
	if !s.Valid() {
		return fmt.Sprintf("shape(%d)", uint8(s))
	}
	return [...]string{"none", "aic", "aiv", "aic+aiv0", "aiv", "aic+aiv1", "aiv0+aiv1", "aic+aiv0+aiv1"}[s]
}
