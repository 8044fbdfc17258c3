package native

import (
	"bytes"
	"cmp"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
	"github.com/lockstep/lockstep/internal/search/splitmix"
)

// A Search explores the tests of one program.
type Search struct {
	// Executable is the program's file. Tests has an input for each of its tests, or one for all of it.
	Executable string
	Tests      []Input

	Seed uint64
	// Budget is shared by all tests, and leaves out shrinking.
	Budget time.Duration
	// Schedules, if not 0, is the most that each test gets.
	Schedules int
	// Workers, if not 0, is how many tests to explore at once. Each keeps two processors busy.
	Workers int
	// Out is the folder for failing cases.
	Out string
	// Done is told of each test as it ends, one at a time.
	Done func(Report)

	mutex sync.Mutex
}

// UsualWorkers is how many tests it takes to keep every processor busy.
func UsualWorkers() int { return max(runtime.GOMAXPROCS(0)/2, 1) }

// A Report is what exploring one test came to.
type Report struct {
	Input
	driver.Outcome
	Spent time.Duration
	// File is where a failure is saved, and Unsaved why it is not.
	File    string
	Unsaved error
}

// readProgram finds a program, which may be a script that starts one. built reports whether it has the runtime itself.
func readProgram(program string) (executable string, built, isGtest bool, err error) {
	if err := supported(); err != nil {
		return "", false, false, err
	}
	if executable, err = exec.LookPath(program); err != nil {
		return "", false, false, err
	}
	content, err := os.ReadFile(executable)
	if err != nil {
		return "", false, false, err
	}
	has := func(mark string) bool { return bytes.Contains(content, []byte(mark)) }
	built = bytes.HasPrefix(content, []byte(elf.ELFMAG)) && has("\x00__wrap_main\x00") && has(runtimeMark)
	return executable, built, built && has(gtestMark), nil
}

// IsBuilt reports whether a program, which is looked for as a shell does, has lockstep's runtime.
func IsBuilt(program string) bool {
	_, built, _, _ := readProgram(program) // one that cannot be read has none
	return built
}

// Plan lists the tests of the program that whole names.
func (s *Search) Plan(ctx context.Context, whole Input) (err error) {
	if err := whole.Validate(); err != nil {
		return err
	}
	var isGtest bool
	if s.Executable, _, isGtest, err = readProgram(whole.Program); err != nil {
		return err
	}
	if !isGtest {
		s.Tests = []Input{whole}
		return nil
	}
	names, err := listTests(ctx, whole.Program, whole.Arguments)
	if err == nil && len(names) == 0 {
		err = fmt.Errorf("%s has no test to run", whole.String())
	}
	for _, whole.Test = range names {
		s.Tests = append(s.Tests, whole)
	}
	return err
}

// Open returns the handler of a case. A file names its program, so unless the user has named that
// too, it must be one that lockstep built: opening a file from someone else then runs nothing but tests.
func Open(saved *casefile.Case, namedByUser bool) (*driver.Driver, error) {
	input := saved.Input.(*Input)
	_, built, _, err := readProgram(input.Program)
	if err == nil && !built && !namedByUser {
		err = fmt.Errorf("%s was not built by lockstep c++ or lockstep cc", input.Program)
	}
	if err != nil && !namedByUser {
		err = fmt.Errorf("%w\nName the case's program: lockstep run --replay CASE -- PROGRAM ARGUMENT", err)
	}
	return newDriver(*input), err
}

// Explore gives every test a few schedules, which settle those that have no threads, and shares the rest of the budget.
func (s *Search) Explore(ctx context.Context) error {
	const firstSchedules = 8
	end := time.Now().Add(s.Budget)
	reports := make([]*Report, len(s.Tests))
	for index, input := range s.Tests {
		reports[index] = &Report{Input: input}
	}
	if len(reports) > 1 && (s.Schedules == 0 || s.Schedules > firstSchedules) {
		var err error
		if reports, err = s.pass(ctx, reports, firstSchedules, &end); err != nil {
			return err
		}
	}
	_, err := s.pass(ctx, reports, s.Schedules, &end)
	return err
}

// pass takes tests up to so many schedules, and returns those that may go further. Shrinking moves the end back.
func (s *Search) pass(
	ctx context.Context, reports []*Report, schedules int, end *time.Time,
) (unsettled []*Report, err error) {
	workers := cmp.Or(s.Workers, UsualWorkers())
	var group sync.WaitGroup
	slots := make(chan struct{}, workers)
	for index, report := range reports {
		slots <- struct{}{}
		s.mutex.Lock()
		share := time.Until(*end) / time.Duration((len(reports)-index+workers-1)/workers)
		s.mutex.Unlock()
		group.Go(func() {
			shrinking, sampleErr := s.sample(ctx, report, schedules, share)
			s.mutex.Lock()
			defer s.mutex.Unlock()
			*end, err = end.Add(shrinking), errors.Join(err, sampleErr)
			if schedules != s.Schedules && report.Verdict == search.Held && !report.Sequential && ctx.Err() == nil {
				unsettled = append(unsettled, report)
			} else if sampleErr == nil {
				s.Done(*report)
			}
			<-slots
		})
	}
	group.Wait()
	return unsettled, err
}

func (s *Search) sample(
	ctx context.Context, report *Report, schedules int, share time.Duration,
) (shrinking time.Duration, err error) {
	of := newDriver(report.Input)
	defer of.Close()
	running := of.Target.(*target)
	began, earlier := time.Now(), report.Schedules
	sampled := of.CaseOf(new(report.Input), splitmix.Mix(s.Seed)+uint64(earlier))
	limits := driver.Limits{Schedules: max(schedules-earlier, 0), Until: began.Add(share)}
	report.Outcome = of.Sample(ctx, sampled, limits)
	// Runs may differ only because they share something that was made before the fork, such as a file.
	if strings.HasPrefix(report.Reason, driver.Differs) && !running.forkEarly {
		running.forkBeforeMain()
		report.Outcome = of.Sample(ctx, sampled, limits)
	}
	report.Schedules += earlier
	report.Spent += time.Since(began)
	if report.Schedules == 0 {
		report.Verdict, report.Reason = search.Inconclusive, Interrupted
	}
	began = time.Now()
	s.keep(ctx, of, report)
	return time.Since(began), running.unbuilt
}

// Interrupted is the reason of a test that had no schedule.
const Interrupted = "interrupted"

// keep shrinks, saves and traces a report's failure, if it has one.
func (s *Search) keep(ctx context.Context, of *driver.Driver, report *Report) {
	if report.Failed == nil {
		return
	}
	folder := &driver.Folder{Path: s.Out}
	report.Failed, report.Unsaved = driver.Keep(ctx, report.Failed, of, folder)
	report.File, report.Trace = folder.File, driver.Traced(ctx, of, report.Failed).Trace
}

// Recheck follows a case of one of the tests as far as it fits, and then searches near it.
func (s *Search) Recheck(ctx context.Context, test Input, saved *casefile.Case) Report {
	test.MaxDelay, test.Paced = saved.Input.(*Input).MaxDelay, saved.Input.(*Input).Paced
	of := newDriver(test)
	defer of.Close()
	current := *saved
	current.Input = &test
	report := Report{Input: test, Outcome: of.Search(ctx, &current, time.Now().Add(time.Second))}
	s.keep(ctx, of, &report)
	return report
}
