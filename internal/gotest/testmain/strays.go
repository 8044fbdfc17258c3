package testmain

import (
	"context"
	"path"
	"reflect"
	"regexp"
	"runtime"
	"runtime/metrics"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/frames"
	"github.com/lockstep/lockstep/internal/search"
)

// countedSteps is the longest run whose goroutines are counted, which is slow.
// After a longer one, only those that are still there are seen.
const countedSteps = 100_000

// runCounting runs the test and reports how many goroutines began that were none of its threads.
func (t *target) runCounting(
	ctx context.Context, input search.Input, by search.Strategy,
) (result search.Result, strays int) {
	t.byGoroutines = true
	before := goroutinesCreated()
	result = t.Executor.Run(ctx, input, by)
	t.byGoroutines = false
	return result, goroutinesCreated() - before - len(result.Final.Threads) - 1
}

// runWatched is a run that is inconclusive if goroutines ran beside it, uncontrolled.
func (t *target) runWatched(ctx context.Context, input search.Input, by search.Strategy) search.Result {
	result, strays := t.runCounting(ctx, input, by)
	// The runtime starts a few goroutines of its own, but only once.
	for tries := 0; strays > 0 && result.Verdict == search.Held; tries++ {
		if tries == 3 {
			result.Verdict, result.Reason = search.Inconclusive, t.strayReason()
			break
		}
		result, strays = t.runCounting(ctx, input, &search.Replay{Schedule: slices.Clone(result.Schedule)})
	}
	return result
}

func goroutinesCreated() int {
	sample := []metrics.Sample{{Name: "/sched/goroutines-created:goroutines"}}
	metrics.Read(sample)
	return int(sample[0].Value.Uint64())
}

func (p *process) strayReason() string {
	return "the standard library starts a goroutine" + strayOrigin() + " during " + p.place() +
		", which is outside the explorer's control"
}

// place says where the test is declared.
func (p *process) place() string {
	function := runtime.FuncForPC(reflect.ValueOf(p.tests[0]).Pointer())
	file, line := function.FileLine(function.Entry())
	return "the test at " + search.Frame{File: file, Line: line}.String()
}

// strayOrigin names the function that started a goroutine which is still there.
func strayOrigin() string {
	for line := range strings.Lines(frames.AllStacks()) {
		creator, found := strings.CutPrefix(line, "created by ")
		if found && !strings.Contains(creator, "lockstep") && !strings.HasPrefix(creator, "iter.") &&
			!strings.HasPrefix(creator, "os/signal.") {
			return " in " + strings.Fields(creator)[0]
		}
	}
	return ""
}

// testPlace says which line the test's own function has got to.
func testPlace(test string) string {
	frame := regexp.MustCompile(regexp.QuoteMeta(frames.RenamedPrefix+test) + `\(.*\n\t(.*:\d+)`)
	if match := frame.FindStringSubmatch(frames.AllStacks()); match != nil {
		return ", and was at " + path.Base(match[1])
	}
	return ""
}
