package seamrun

import "github.com/lockstep/lockstep/internal/opcode"

// Most steps neither block a thread nor release one, so the list of enabled threads is kept between steps.

// mayBlock has a bit for each kind whose readiness depends on its object.
const mayBlock = 1<<opcode.Lock | 1<<opcode.AwaitReaders | 1<<opcode.ReadLock |
	1<<opcode.CondWait | 1<<opcode.GroupWait | 1<<opcode.Park | 1<<opcode.Sleep

func waitsOnObject(kind opcode.Kind) bool { return mayBlock>>(kind&31)&1 != 0 }

// beginWait follows the announcement of an operation that may block.
func (r *run) beginWait(t *thread) {
	if t.object != 0 {
		r.table.objects[t.object].waiters++
	}
	r.listIsStale = r.listIsStale || !waitsOnObject(t.kind) || !r.canRun(t)
}

// touch notes that t's operation is about to be performed, which may block or release those that wait on its object.
func (r *run) touch(t *thread, object *object) {
	if object.waiters == 0 {
		return
	}
	if t.blocking {
		object.waiters--
	}
	r.listIsStale = r.listIsStale || object.waiters > 0
}

func (r *run) updateEnabled() {
	for _, t := range r.polled {
		r.listIsStale = r.listIsStale || t.blocking && r.canRun(t) != t.enabled
	}
	if r.listIsStale {
		r.listEnabled()
	} else {
		r.state.LastEnabled = true
	}
}

func (r *run) listEnabled() {
	enabled := r.state.Enabled[:0]
	r.polled, r.listIsStale = r.polled[:0], false
	for _, t := range r.live {
		t.enabled = !t.blocking || r.canRun(t)
		if t.enabled {
			enabled = append(enabled, t.id)
		}
		if t.blocking && !waitsOnObject(t.kind) {
			r.polled = append(r.polled, t)
		}
	}
	r.state.Enabled, r.state.LastEnabled = enabled, r.current.enabled && !r.current.done
	if !r.state.LastEnabled {
		r.current.spinCredit, r.quantum = 0, 0
	}
}

func (r *run) canRun(t *thread) bool {
	return t.deadline != opcode.Forever && t.deadline <= r.state.Now || r.ready(t)
}

// ready reports whether t's announced operation can complete without timing out.
func (r *run) ready(t *thread) bool {
	object := &r.table.objects[t.object]
	switch t.kind {
	case opcode.Lock, opcode.ReadLock:
		return object.holder == nil
	case opcode.AwaitReaders, opcode.GroupWait:
		return object.count == 0
	case opcode.CondWait:
		return !t.enlisted
	case opcode.Park:
		return object.count > 0
	case opcode.Sleep:
		return false
	case opcode.AwaitCancel: // the condition is the seam's own, so it needs no guard, which would cost more
		return t.wait.Ready()
	default:
		return t.wait.Ready == nil || r.evaluate(t.wait.Ready)
	}
}
