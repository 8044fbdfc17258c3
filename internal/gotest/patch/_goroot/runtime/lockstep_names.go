// Names for a trace.

package runtime

import (
	"internal/bytealg"
	"internal/lockstep/gotest/handover"
	"internal/stringslite"
)

// lockstepChannelName says where a channel comes from, or is otherwise.
func lockstepChannelName(c *hchan, otherwise string) string {
	switch {
	case c == nil:
		return "a nil channel"
	case c.timer != nil:
		return "a timer"
	case lockstepInnermost(c.lockstepMadeAt) == handover.User:
		file, line := funcline(findfunc(c.lockstepMadeAt), c.lockstepMadeAt-1)
		var digits [20]byte
		file = file[bytealg.LastIndexByteString(file, '/')+1:]
		return "the channel of " + file + ":" + string(itoa(digits[:], uint64(line)))
	case stringslite.HasPrefix(funcname(findfunc(c.lockstepMadeAt)), "context."):
		return "a context"
	}
	return otherwise
}

func lockstepSelectName(cases []scase) string {
	const most = 4
	name, named := "", 0
	for _, each := range cases {
		if each.c == nil {
			continue
		}
		if named == most {
			return name + " or more"
		}
		if named > 0 {
			name += " or "
		}
		name += lockstepChannelName(each.c, "a channel")
		named++
	}
	return name
}

// lockstepSelected tells how the first select since the thread was resumed has turned out.
func lockstepSelected(cases []scase, taken, sends int, received bool) {
	if lockstep.setup.Footprints && taken >= 0 && lockstepCanSwitch() && !lockstep.threads[lockstep.current].blocked {
		lockstepTookCase(cases[taken].c, received)
	}
	switch event := &lockstep.event; {
	case !lockstep.setup.Tracing || event.Outcome != "":
	case taken < 0:
		event.Outcome = "takes the default: nothing is ready on " + lockstepSelectName(cases)
	case taken < sends:
		event.Outcome = "sends on " + lockstepChannelName(cases[taken].c, "a channel")
	default:
		event.Outcome = "receives from " + lockstepChannelName(cases[taken].c, "a channel")
	}
}

// LockstepOrigin gives the function that a live thread began with, and the return address of the
// code that started it. The latter is 0 if a timer did.
func LockstepOrigin(thread int32) (function, started uintptr) {
	return lockstep.threads[thread].entry, lockstep.threads[thread].started
}
