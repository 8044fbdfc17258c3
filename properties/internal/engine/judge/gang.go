package judge

import (
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/model/tasks"
	"github.com/lockstep/lockstep/runtime/engine"
)

// gang checks that each block of a sync_start task gets idle cores of its own,
// and that drains are one at a time, acknowledged by all, and exclusive.
type gang struct {
	*facts
	taken        map[*unit][]bool // by unfinished gang, then by core
	drain        uint64           // the attempt that is open; 0 if none
	began        int64            // when it opened
	drained      *unit            // the gang that it is placing
	acknowledged []uint64         // by scheduler: its latest attempt
}

func newGang(f *facts) *gang {
	return &gang{facts: f, taken: map[*unit][]bool{}, acknowledged: make([]uint64, f.Schedulers)}
}

func (g *gang) check(event *Event) *search.Violation {
	switch event.Kind {
	case engine.DrainBegun:
		if g.drain != 0 {
			return violated("gang", "two drains", "drain %d begins while drain %d is open", event.Attempt, g.drain)
		}
		g.drain, g.began, g.drained = event.Attempt, event.Time, nil
	case engine.DrainAcknowledged:
		if event.Attempt != g.drain || event.Scheduler < 0 || event.Scheduler >= g.Schedulers {
			return violated("gang", "stale acknowledgement", "scheduler %d acknowledges drain %d, which is not open", event.Scheduler, event.Attempt)
		}
		g.acknowledged[event.Scheduler] = event.Attempt
	case engine.DrainReopened:
		if event.Attempt != g.drain {
			return violated("gang", "stale reopening", "scheduler %d reopens drain %d, which is not open", event.Scheduler, event.Attempt)
		}
		g.drain = 0
	case engine.Dispatched:
		if violation := g.checkDrain(event); violation != nil || !event.unit.SyncStart {
			return violation
		}
		return g.checkSeat(event)
	case engine.Finished:
		delete(g.taken, event.unit) // once objects to any later dispatch
	default:
	}
	return nil
}

func (g *gang) checkDrain(event *Event) *search.Violation {
	if event.Attempt == 0 {
		if g.drain != 0 && g.acknowledged[g.owner(event.Core)] == g.drain {
			return violated("gang", "dispatch during a drain", "scheduler %d dispatches %s after acknowledging drain %d",
				event.Scheduler, g.part(event), g.drain)
		}
		if g.drain != 0 && g.VirtualTime && event.Time > g.began {
			return violated("gang", "drain ignored", "scheduler %d dispatches %s long after drain %d began", event.Scheduler, g.part(event), g.drain)
		}
		return nil
	}
	if event.Attempt != g.drain || !event.unit.SyncStart || g.drained != nil && g.drained != event.unit {
		return violated("gang", "not the drain's gang", "%s is placed as a share of drain %d, which is not open for it", g.part(event), event.Attempt)
	}
	if g.drained == nil {
		for scheduler, attempt := range g.acknowledged {
			if attempt != g.drain && scheduler < g.Clusters {
				return violated("gang", "placed without all acknowledgements", "%s is placed in drain %d, which scheduler %d has not acknowledged",
					g.name(event.unit), g.drain, scheduler)
			}
		}
		g.drained = event.unit
	}
	return nil
}

func (g *gang) checkSeat(event *Event) *search.Violation {
	u := event.unit
	if held := g.cores[event.Core]; len(held) > 0 {
		return violated("gang", "busy core", "%s, of a gang, goes to core %d, which holds %s", g.part(event), event.Core, g.name(held[0].unit))
	}
	if g.taken[u] == nil {
		g.taken[u] = make([]bool, len(g.cores))
	}
	if g.taken[u][event.Core] {
		return violated("gang", "shared core", "%s goes to core %d, which an earlier block of that gang had", g.part(event), event.Core)
	}
	g.taken[u][event.Core] = true
	if !u.started {
		if room := g.idleRoom(u.Shape); room < u.Blocks {
			return violated("gang", "no room", "%s starts with idle cores for %d of its %d blocks", g.name(u), room, u.Blocks)
		}
	}
	return nil
}

// idleRoom counts the blocks of a shape that could start now.
func (g *gang) idleRoom(shape tasks.Shape) int {
	room := 0
	for cluster := range g.Clusters {
		var idle tasks.Shape
		for lane, core := range [...]int{cluster, g.Clusters + 2*cluster, g.Clusters + 2*cluster + 1} {
			if len(g.cores[core]) == 0 {
				idle |= 1 << lane
			}
		}
		if shape == tasks.AIV0 || shape == tasks.AIV1 {
			room += (idle &^ tasks.AIC).Parts()
		} else if idle&shape == shape {
			room++
		}
	}
	return room
}
