package check

import (
	"time"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/guide"
)

// A queue hands out one suite's cases. It counts their results in order, and plans each case a fixed way
// ahead of that, so neither the cases nor the counts depend on which worker finishes first.
type queue struct {
	Coverage
	options *Options
	corpus  guide.Corpus
	planned []job // and not yet started
	started int
	counted int // unlike Cases, it includes those that were stopped before a schedule ended
	early   map[int]finished
	closed  bool
	spent   time.Duration
}

// A job is one case to make and run.
type job struct {
	guide.Plan
	index int
	// extreme, if not negative, says which of the suite's Extremes makes it.
	extreme int
}

type finished struct {
	driver.Outcome
	input search.Input
}

func newQueue(covered Coverage, options *Options) *queue {
	q := &queue{Coverage: covered, options: options, early: map[int]finished{}}
	q.planAhead()
	return q
}

// isGuided is false where inputs must be just as they were generated.
func (q *queue) isGuided() bool { return !q.options.Unguided && q.isOwn() }

// isOwn reports whether the suite runs the runtime on inputs of its own choosing.
func (q *queue) isOwn() bool { return q.options.Params.Graph == nil && q.Suite.Subject == "" }

func (q *queue) planAhead() {
	// At first each result teaches much. Later a longer lead keeps more workers busy behind a slow case.
	lead := min(32+q.counted/8, 4096)
	for index := q.started + len(q.planned); index < q.counted+lead; index++ {
		next := job{Plan: guide.Plan{Seed: CaseSeed(q.options.Seed, q.Suite.Name, uint64(index))}, index: index}
		if next.extreme = q.extremeAt(index); next.extreme < 0 {
			next.Plan = q.corpus.Next(next.Seed)
		}
		q.planned = append(q.planned, next)
	}
}

// extremeAt spaces out the suite's extremes, which are too costly to leave to chance. Each gets a turn
// early on. They are left out under the race detector, where one would take a whole budget.
func (q *queue) extremeAt(index int) int {
	const earlyGap, laterGap = 64, 512
	count := len(q.Suite.Extremes)
	switch number := index + 1; {
	case count == 0 || hook.RaceEnabled || !q.isOwn():
	case number <= count*earlyGap && number%earlyGap == 0:
		return number/earlyGap - 1
	case number%laterGap == 0:
		return (number/laterGap - 1) % count
	}
	return -1
}

func (q *queue) start() job {
	next := q.planned[0]
	q.planned = q.planned[1:]
	q.started++
	q.closed = q.started == q.options.Cases
	return next
}

func (q *queue) finish(index int, result finished) {
	if result.Failed != nil || result.Reason != "" {
		q.closed = true
	}
	q.early[index] = result
	for q.Failed == nil {
		next, ready := q.early[q.counted]
		if !ready || q.Inconclusive != "" && q.options.Cases > 0 {
			break
		}
		delete(q.early, q.counted)
		q.counted++
		if next.Schedules > 0 {
			q.add(next.Outcome)
			q.corpus.Learn(next.Features, next.Steps/next.Schedules, func() search.Input { return next.input })
		}
		q.planAhead()
	}
}
