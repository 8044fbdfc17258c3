package runtime

import (
	"runtime"
	"strings"

	"github.com/lockstep/lockstep/internal/frames"
	"github.com/lockstep/lockstep/internal/gotest/standin"
	"github.com/lockstep/lockstep/internal/seamrun"
)

// Stack is runtime.Stack. Leak detectors read all stacks, so those show only the
// program's own goroutines, once they have got as far as they can.
func Stack(buffer []byte, all bool) int {
	if !all {
		return runtime.Stack(buffer, false)
	}
	standin.Sleep(1)
	dump := make([]byte, 64<<10)
	length := runtime.Stack(dump, true)
	for ; length == len(dump); length = runtime.Stack(dump, true) {
		dump = make([]byte, 4*len(dump))
	}
	var own []string
	for stack := range strings.SplitSeq(string(dump[:length]), "\n\n") {
		if strings.Contains(stack, seamrun.ThreadEntry) && !strings.Contains(stack, "testing.(*event).await") {
			if header, shown := programFrames(stack); shown != "" {
				own = append(own, header+"\n"+shown)
			}
		}
	}
	return copy(buffer, strings.Join(own, "\n"))
}

// programFrames takes the explorer's frames out of one goroutine's stack.
func programFrames(stack string) (header, own string) {
	lines := strings.Split(stack, "\n")
	for i := 1; i+1 < len(lines) && !strings.Contains(lines[i], seamrun.ThreadEntry); i += 2 {
		switch function, place := lines[i], lines[i+1]; {
		case strings.Contains(function, "/standin/time.Sleep("):
			own += "time.Sleep(...)\n" + place + "\n"
		case frames.IsLockstep(function, place):
		default:
			own += function + "\n" + place + "\n"
		}
	}
	return lines[0], own
}
