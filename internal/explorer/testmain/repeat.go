package testmain

import (
	"path"
	"reflect"
	"regexp"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/explorer"
)

// countedSteps is the longest run whose goroutines are counted, which is slow.
// After a longer one, only those that are still there are seen.
const countedSteps = 100_000

// repeat runs a finished run's schedule again. It returns why the two cannot be
// trusted, if they differ or, when asked to look, if goroutines ran uncontrolled.
func (p *program) repeat(first *explorer.Result, countGoroutines bool) string {
	schedule, verdict, violation, steps := slices.Clone(first.Schedule), first.Verdict, first.Violation, first.Steps
	config := explorer.ConfigFor(p)
	config.Channels = countGoroutines // then each thread is one new goroutine
	again := func() (result explorer.Result, same bool, strays int) {
		replay, before := &explorer.Replay{Schedule: schedule}, goroutinesCreated()
		result = p.runner.Run(config, replay, p.Run)
		same = replay.Divergence() == "" && result.Steps == steps && result.Verdict == verdict && result.Violation.SameBug(violation)
		return result, same, goroutinesCreated() - before - len(result.Final.Threads) - 1
	}
	result, same, strays := again()
	// The runtime starts a few goroutines of its own, but only once.
	for tries := 0; same && countGoroutines && strays > 0; tries++ {
		if tries == 3 {
			return p.strayReason()
		}
		result, same, strays = again()
	}
	if same {
		return ""
	}
	if result.Verdict == explorer.Inconclusive {
		return result.Reason
	}
	const differs = "it behaves differently on the same schedule"
	if result.Verdict == explorer.Violated {
		violation = result.Violation
	}
	if violation.Invariant != "" && result.Verdict != explorer.Stopped {
		message, _, _ := strings.Cut(violation.Message, "\n")
		return differs + ", and fails only sometimes: " + message
	}
	config.Trace = true
	for range 20 {
		if result, same, _ = again(); !same {
			return differs + lastPlace(result.Trace)
		}
	}
	return differs
}

// lastPlace says where the thread that took a trace's last step had got to.
func lastPlace(trace *explorer.Trace) string {
	if trace == nil {
		return ""
	}
	for i, step := range slices.Backward(trace.Steps) {
		if frames := trace.Threads[step.Thread].Frames; i == len(trace.Steps)-1 && len(frames) > 0 {
			return ", at " + frames[0].String()
		}
		if len(step.Frames) > 0 {
			return ", after " + step.Frames[0].String()
		}
	}
	return ""
}

func goroutinesCreated() int {
	sample := []metrics.Sample{{Name: "/sched/goroutines-created:goroutines"}}
	metrics.Read(sample)
	return int(sample[0].Value.Uint64())
}

func (p *program) strayReason() string {
	return "the standard library starts a goroutine" + strayOrigin() + " during " + p.place() + ", which is outside the explorer's control"
}

// place says where the test is declared.
func (p *program) place() string {
	function := runtime.FuncForPC(reflect.ValueOf(p.tests[0]).Pointer())
	file, line := function.FileLine(function.Entry())
	return "the test at " + explorer.Frame{File: file, Line: line}.String()
}

// strayOrigin names the function that started a goroutine which is still there.
func strayOrigin() string {
	for line := range strings.Lines(allStacks()) {
		creator, found := strings.CutPrefix(line, "created by ")
		if found && !strings.Contains(creator, "lockstep") && !strings.HasPrefix(creator, "iter.") && !strings.HasPrefix(creator, "os/signal.") {
			return " in " + strings.Fields(creator)[0]
		}
	}
	return ""
}

// testPlace says which line the test's own function has got to.
func testPlace(test string) string {
	frame := regexp.MustCompile(regexp.QuoteMeta(explorer.RenamedPrefix+test) + `\(.*\n\t(.*:\d+)`)
	if match := frame.FindStringSubmatch(allStacks()); match != nil {
		return ", and was at " + path.Base(match[1])
	}
	return ""
}

func allStacks() string {
	dump := make([]byte, 16<<20)
	return string(dump[:runtime.Stack(dump, true)])
}
