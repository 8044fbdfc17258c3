// Package campaign is the unattended stress run and the merging of its shards.
//
// A supervisor hands seeds to worker processes and keeps the results in a
// folder. It runs no case itself, so no case can take it down. It saves a
// failure before it counts it and replaces files whole, so it can be killed at
// any moment and resume.
package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/guide"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/internal/worker"
)

// Options configures one run of a campaign.
type Options struct {
	// Suites are those to run, of AllSuites. Old cases of the others are passed over.
	Suites, AllSuites []suite.Suite
	// Tests, if not nil, are run in place of any suite, and need no Worker.
	Tests Tests
	// AllowInconclusive keeps one of Tests that has no verdict from casting doubt on the campaign.
	AllowInconclusive bool

	Folder string
	Shard  Shard
	// Seed, if nil, is the folder's, or else random.
	Seed *uint64
	// The run ends after Budget, or sooner once each suite has run Cases more cases, unless that is 0.
	Budget time.Duration
	Cases  int
	// Corpus, if set, is a folder of cases to replay along with the campaign's own.
	Corpus string
	// Inherit, if set, is another campaign or a merge, whose kept inputs this one starts from too.
	Inherit string

	// Worker is a command that calls Serve with AllSuites.
	Worker  []string
	Workers int
	// CaseTimeout is how long a case may take before it is suspected of hanging.
	CaseTimeout time.Duration
	// Commit and Fault say what the worker was built from.
	Commit, Fault string

	// Progress, if not nil, is called with each summary that is saved, one call at a time.
	Progress func(Summary)
}

type supervisor struct {
	Options
	folder  *folder
	build   string
	started time.Time
	// replayBudget is how long an old case is tried under fresh schedules.
	replayBudget time.Duration

	// inventory is that of Tests, and remaining has the names of those that get another round.
	inventory inventory
	remaining map[string]bool

	pause pause
	// provenBugs holds the suspicions that this run has confirmed. It is used only during a pause.
	provenBugs map[suspicion]bool

	mutex  sync.Mutex // guards the rest, and writing to the folder
	record ShardRecord
	// earlier is the record as this run found it.
	earlier   ShardRecord
	plan      plan
	oldCases  []string
	workerMiB uint64
	// shrinking holds the files of the failures that this run has tried to shrink.
	shrinking map[string]bool
	// seen holds the files of the failures that this run has met, which no replay may then clear.
	seen map[string]bool
	// guidance is by suite. otherInputs has those of the suites that this run leaves out, and never changes.
	guidance    map[string]*guidance
	otherInputs keptInputs
	// counted is how many new cases this run has run.
	counted int
}

// Run runs a campaign, or goes on with the one in the folder. If ctx is
// cancelled it saves what it has, and the shard is left unfinished.
// An error names the seed, so that what was found before it can be found again.
func Run(ctx context.Context, options Options) (Summary, error) {
	seed := chooseSeed(options)
	summary, err := run(ctx, options, seed)
	if err != nil {
		return summary, fmt.Errorf("%w\nThe run ended early: shard %s, seed %d", err, options.Shard, seed)
	}
	return summary, nil
}

func chooseSeed(options Options) uint64 {
	if options.Seed != nil {
		return *options.Seed
	}
	if earlier, _ := loadSummary(options.Folder); earlier != nil { // resume reports a summary that cannot be read.
		return earlier.Shards[0].Seed
	}
	return uint64(rand.Uint32())
}

func run(ctx context.Context, options Options, seed uint64) (Summary, error) {
	folder, err := openFolder(options.Folder)
	if err != nil {
		return Summary{}, err
	}
	defer folder.unlock()
	var listed inventory
	if options.Tests != nil {
		listed = options.Tests.inventory()
	} else {
		listed = inventory{code: options.Worker[:1], findsRaces: hook.RaceEnabled}
	}
	build, err := buildOf(listed.code...)
	if err != nil {
		return Summary{}, err
	}
	s := &supervisor{
		Options: options, folder: folder, build: build, started: time.Now(), inventory: listed,
		plan:       newPlan(options.Suites, options.Cases),
		provenBugs: map[suspicion]bool{}, shrinking: map[string]bool{}, seen: map[string]bool{},
	}
	if err := s.resume(seed); err != nil {
		return Summary{}, err
	}
	if err := s.inheritInputs(); err != nil {
		return Summary{}, err
	}
	if _, err := s.checkpoint(); err != nil {
		return Summary{}, err
	}
	work := s.work
	if s.Tests != nil {
		work = s.exploreTests
	}
	workErr := cmp.Or(work(ctx), s.saveInputs())
	s.record.Finished = workErr == nil && ctx.Err() == nil
	summary, err := s.checkpoint()
	if workErr != nil {
		return summary, workErr
	}
	return summary, err
}

func (s *supervisor) resume(seed uint64) error {
	earlier, err := loadSummary(s.Folder)
	_, isOfProgram := s.Tests.(Program)
	switch {
	case err != nil:
		return err
	case earlier == nil:
		s.record = ShardRecord{Shard: s.Shard, Seed: seed}
	case earlier.Merged:
		return fmt.Errorf("%s holds a merge, which cannot be resumed: give another --out", s.Folder)
	case len(earlier.Suites) > 0 && (earlier.Suites[0].Program != "") != isOfProgram:
		// Neither kind of run could replay the other's cases.
		return fmt.Errorf("%s holds a campaign of %s: give another --out", s.Folder, earlier.Suites[0].describe())
	case earlier.Shards[0].Shard != s.Shard:
		return fmt.Errorf("%s holds shard %s, not %s: give each shard its own --out",
			s.Folder, earlier.Shards[0].Shard, s.Shard)
	case seed != earlier.Shards[0].Seed:
		return fmt.Errorf("%s holds a campaign with seed %d, not %d: "+
			"leave out --seed to resume it, or give another --out", s.Folder, earlier.Shards[0].Seed, seed)
	default:
		s.record = earlier.Shards[0]
	}
	record := &s.record
	s.earlier = *record
	record.Build, record.Commit, record.Fault, record.Race = s.build, s.Commit, s.Fault, s.inventory.findsRaces
	record.Runs++
	record.Finished = false
	record.Replayed, record.Unreplayed = 0, nil
	record.Memory = nil
	for _, each := range s.Suites {
		if s.total(each.Name) == nil {
			goals := append([]string{}, each.Goals...)
			record.Suites = append(record.Suites, SuiteTotal{Name: each.Name, GoalsMissed: goals})
		}
		total := s.total(each.Name)
		total.Uses = each.Uses
		total.keepMissed(each.Goals)
	}
	if s.Tests != nil {
		s.listTests()
	}
	return s.findOldCases()
}

func (s *supervisor) findOldCases() error {
	for _, folder := range []string{filepath.Join(s.Folder, casesFolder), s.Corpus} {
		if folder == "" {
			continue
		}
		entries, err := os.ReadDir(folder)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) == ".json" && !strings.HasPrefix(entry.Name(), ".") {
				s.oldCases = append(s.oldCases, filepath.Join(folder, entry.Name()))
			}
		}
	}
	// Replays take about a tenth of the budget at most.
	s.replayBudget = min(time.Second, s.Budget/time.Duration(10*len(s.oldCases)+1))
	// Deleting a case is how a person dismisses its failure.
	s.record.Failures = slices.DeleteFunc(append([]Failure{}, s.record.Failures...), func(failure Failure) bool {
		return !slices.Contains(s.oldCases, filepath.Join(s.Folder, failure.File))
	})
	return nil
}

func (s *supervisor) total(suiteName string) *SuiteTotal {
	index := slices.IndexFunc(s.record.Suites, func(total SuiteTotal) bool { return total.Name == suiteName })
	if index >= 0 {
		return &s.record.Suites[index]
	}
	return nil
}

// work keeps the workers busy, and the folder up to date, until the run ends.
func (s *supervisor) work(ctx context.Context) error {
	ctx, expire := context.WithDeadline(ctx, s.started.Add(s.Budget))
	defer expire()
	ended := make(chan error)
	for range s.Workers {
		go func() { ended <- s.newSlot().run(ctx) }()
	}
	var first, noWorker error
	unstarted := 0
	timer := time.NewTimer(time.Second)
	defer timer.Stop()
	everyMinute := time.Tick(time.Minute) // the inputs are megabytes, and a kill loses no result with them
	for running := s.Workers; running > 0; {
		var err error
		select {
		case err = <-ended:
			running--
		case <-everyMinute:
			err = s.saveInputs()
		case <-timer.C:
			_, err = s.checkpoint()
			// A kill loses a twentieth of the work at most, and a long run spares a shared file system.
			timer.Reset(min(max(time.Since(s.started)/20, time.Second), 30*time.Second))
		}
		if lacksWorker(err) {
			noWorker = err // The others go on: a limit on processes may leave room for some.
			unstarted++
		} else if first == nil && err != nil && !errors.Is(err, ctx.Err()) {
			first = err
			expire()
		}
	}
	if noWorker == nil || first != nil {
		return first
	}
	if s.counted+s.record.Replayed+len(s.seen) == 0 {
		return noWorker
	}
	doubt := fmt.Sprintf("shard %s went on without %d of its %d workers: %v", s.Shard, unstarted, s.Workers, noWorker)
	s.record.Unreplayed = append(s.record.Unreplayed, doubt)
	return nil
}

func (s *supervisor) checkpoint() (Summary, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.workerMiB > 0 {
		sample := MemorySample{
			Seconds: int(time.Since(s.started).Seconds()), SupervisorMiB: worker.MemoryMiB(), WorkerMiB: s.workerMiB,
		}
		s.record.Memory = appendSample(s.record.Memory, sample)
		s.workerMiB = 0
	}
	return s.saveLocked()
}

func (s *supervisor) saveLocked() (Summary, error) {
	s.record.Seconds = s.earlier.Seconds + time.Since(s.started).Round(time.Millisecond).Seconds()
	summary := summarize([]ShardRecord{s.record}, false, nil)
	if err := s.folder.save(summary); err != nil {
		return summary, err
	}
	if s.Progress != nil {
		s.Progress(summary)
	}
	return summary, nil
}

// batch is cases to run in one variant, on the account of share.
type batch struct {
	share   *variantShare
	variant worker.Variant
	plans   []guide.Plan
	// inputs has, once the batch is sent, those that were made from kept ones.
	inputs []search.Input
}

// nextBatch hands out fresh seeds, or nil when no variant wants more.
//
// A hang on real goroutines holds a worker for long and has no schedule to
// replay. So the explorer gets the first look, and keeps the suites that fail.
func (s *supervisor) nextBatch() *batch {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	warming := time.Since(s.started) < min(s.Budget/5, time.Minute)
	share, size := s.plan.take(s.shares(), func(each worker.Variant) bool { return each.Real && warming })
	if share == nil {
		return nil
	}
	next := &batch{share: share, variant: share.Variant, plans: make([]guide.Plan, size)}
	for _, failure := range s.record.Failures {
		if failure.Status == Open && slices.Contains(components(share.Suite, s.record.Suites), failure.Suite) {
			next.variant.Real = false
		}
	}
	for index := range next.plans {
		seed := s.Shard.caseSeed(s.record.Seed, s.record.NextCase)
		next.plans[index] = guide.Plan{Seed: seed}
		if isGuided(next.variant) {
			next.plans[index] = s.guidance[share.Suite].next(seed)
		}
		s.record.NextCase++
	}
	return next
}

// settle accounts for a batch of which done cases ran.
func (s *supervisor) settle(ran *batch, done int, took time.Duration) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	ran.share.settle(len(ran.plans), done, took)
	s.total(ran.variant.Suite).Seconds += took.Seconds() / float64(s.Workers)
}

func (s *supervisor) count(each worker.Variant, result worker.Reply) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	total := s.total(each.Suite)
	s.counted++
	total.Cases++
	total.Schedules += int64(result.Schedules)
	if each.Real {
		total.RealRuns++
	}
	total.GoalsMissed = slices.DeleteFunc(total.GoalsMissed, func(goal string) bool {
		return slices.Contains(result.Goals, goal)
	})
	s.workerMiB = max(s.workerMiB, result.MemoryMiB)
}

func (s *supervisor) locked(change func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	change()
}
