package exhaustive_test

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/exhaustive"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
	"github.com/lockstep/lockstep/runtime/seam/sync"
)

var long = os.Getenv("LOCKSTEP_LONG") == "1" && !hook.RaceEnabled

// A synthetic program is one of GenMC's, as the body of thread i of n. What the
// threads return identifies the class of the run, whatever the search believes.
type synthetic func(cells []atomic.Int32, i, n int) string

func readers(x []atomic.Int32, i, _ int) string {
	if i == 0 {
		x[0].Store(1)
		return ""
	}
	return fmt.Sprint(x[0].Load())
}

func lastZero(a []atomic.Int32, i, n int) string {
	if i > 0 {
		value := a[i-1].Load()
		a[i].Store(value + 1)
		return fmt.Sprint(value)
	}
	for a[n].Load() != 0 {
		n--
	}
	return fmt.Sprint(n)
}

func ainc(x []atomic.Int32, i, _ int) string {
	if i == 0 {
		return ""
	}
	return fmt.Sprint(x[0].Add(1))
}

func binc(x []atomic.Int32, i, n int) string { return ainc(x, i, n) + "," + ainc(x[1:], i, n) }

func TestPublishedClassCounts(t *testing.T) {
	for _, test := range []struct {
		name       string
		body       synthetic
		n, classes int
		slow       bool
	}{
		{"readers", readers, 2, 4, false}, {"readers", readers, 8, 256, false}, {"readers", readers, 13, 8192, true},
		{"lastzero", lastZero, 5, 64, false}, {"lastzero", lastZero, 10, 3328, true},
		{"ainc", ainc, 3, 6, false}, {"ainc", ainc, 5, 120, false}, {"ainc", ainc, 6, 720, true},
		{"binc", binc, 2, 4, false}, {"binc", binc, 3, 36, false}, {"binc", binc, 4, 576, false},
	} {
		if !test.slow || long {
			checkClasses(t, test.name, test.n, test.classes, test.body)
		}
	}
}

func TestFailedSwapIsARead(t *testing.T) {
	for index, classes := range []int{2, 5, 14, 43, 144, 523, 2048} {
		if classes > 200 && !long {
			break
		}
		checkClasses(t, "casrot", index+2, classes, func(x []atomic.Int32, i, _ int) string {
			if i == 0 {
				return ""
			}
			if x[0].CompareAndSwap(int32(i-1), int32(i)) {
				return "swapped"
			}
			return fmt.Sprint(peek(&x[0]))
		})
	}
}

func checkClasses(t *testing.T, name string, n, want int, body synthetic) {
	t.Helper()
	var signature []string
	distinct := map[string]bool{}
	outcome := exhaust(t, func(env *seamrun.Env) {
		cells, results := make([]atomic.Int32, n+1), make([]string, n+1)
		var group sync.WaitGroup
		for i := range n + 1 {
			group.Go(func() { results[i] = body(cells, i, n) })
		}
		group.Wait()
		env.Observe(func() { signature = slices.Clone(results) })
	}, exhaustive.Options{Preemptions: exhaustive.Unbounded, Visit: func(*search.Result) bool {
		distinct[fmt.Sprintf("%q", signature)] = true
		return false
	}})
	t.Logf("%s(%d): %d classes in %d executions", name, n, len(distinct), outcome.Executions)
	if outcome.Verdict != search.Held || len(distinct) != want || outcome.Covered != want {
		t.Errorf("%s(%d): reached %d classes, want %d; the search says %+v", name, n, len(distinct), want, outcome)
	}
}
