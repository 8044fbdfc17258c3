package campaign

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/casefile"
	"github.com/lockstep/lockstep/internal/explorer/strategy"
	"github.com/lockstep/lockstep/internal/suite"
)

type worker struct {
	suites  []suite.Suite
	fault   string
	runner  explorer.Runner
	replies *json.Encoder
	sending sync.Mutex
	// busy is true while a request is under way.
	busy atomic.Bool
	// realThreads is GOMAXPROCS for cases on real goroutines. The explorer needs one.
	realThreads int
}

// Serve turns this process into a worker, whose cases record that they were found
// with fault. It exits as soon as standard input closes, even in the middle of a case.
func Serve(suites []suite.Suite, fault string) {
	// Ctrl-C and a batch scheduler signal every process; what follows is up to the supervisor.
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	w := &worker{suites: suites, fault: fault, replies: json.NewEncoder(os.Stdout)}
	w.realThreads = min(max(runtime.GOMAXPROCS(0), 2), 4)
	os.Stdout = os.Stderr // Whatever a case prints must stay out of the replies.
	requests := make(chan request, 1)
	go readRequests(os.Stdin, requests)
	w.send(reply{})
	go watchUsage(func(used usage) {
		if w.busy.Load() {
			w.send(reply{Usage: &used})
		}
	})
	message := <-requests
	if message.Alone {
		debug.SetGCPercent(50)
	} else {
		defer check.MakeHeadroom()()
	}
	for ; ; message = <-requests {
		w.busy.Store(true)
		if err := w.handle(message); err != nil {
			w.send(reply{Error: err.Error()})
		}
		w.busy.Store(false)
	}
}

func readRequests(input io.Reader, requests chan<- request) {
	for decoder := json.NewDecoder(input); ; {
		var message request
		if decoder.Decode(&message) != nil {
			os.Exit(0)
		}
		requests <- message
	}
}

func (w *worker) send(result reply) {
	w.sending.Lock()
	err := w.replies.Encode(result)
	w.sending.Unlock()
	if err != nil {
		os.Exit(0)
	}
}

func (w *worker) handle(message request) error {
	if message.Action == runCases {
		return w.runCases(message.Lane, message.Seeds)
	}
	var subject *casefile.Case
	var err error
	if len(message.Seeds) > 0 {
		subject, err = w.generate(message.Lane, message.Seeds[0])
	} else {
		subject, err = casefile.Decode(message.Case, check.Inputs(w.suites))
	}
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), message.Patience)
	defer cancel()
	w.useThreads(subject.Mode == casefile.Real)
	var result check.CaseResult
	switch message.Action {
	case replay:
		result = w.replay(ctx, subject)
	case reduce:
		check.Shrink(ctx, &w.runner, subject)
		result.Failed = subject
	default:
		if message.Violation != nil {
			subject.Violation = *message.Violation
		}
		result.Failed = subject
	}
	found, err := w.finding(subject, result)
	if err != nil {
		return err
	}
	if message.Action == describe {
		found.Shrinkable = false
		found.Lane.Large = message.Violation == nil && w.mayBeLarge(subject)
	} else if message.Action == reduce && ctx.Err() != nil {
		found.Failure.Shrunk = false // The next run goes on from here.
	}
	w.send(reply{Finding: found})
	return nil
}

// mayBeLarge says how much time and memory a saved case should be allowed, since its file does not name its lane.
func (w *worker) mayBeLarge(saved *casefile.Case) bool {
	const shortSchedule = 2000
	if saved.Mode == casefile.Exact && saved.ShrunkFrom != nil && len(saved.Schedule) <= shortSchedule {
		return false
	}
	ordinary, err := w.generate(lane{Suite: saved.Suite}, saved.Seed)
	if err != nil {
		return true
	}
	savedInput, savedErr := json.Marshal(saved.Input)
	ordinaryInput, ordinaryErr := json.Marshal(ordinary.Input)
	return savedErr != nil || ordinaryErr != nil || !bytes.Equal(savedInput, ordinaryInput)
}

func (w *worker) useThreads(onRealGoroutines bool) {
	if onRealGoroutines {
		runtime.GOMAXPROCS(w.realThreads)
	} else {
		runtime.GOMAXPROCS(1)
	}
}

func (w *worker) generate(each lane, seed uint64) (*casefile.Case, error) {
	of, err := check.Find(w.suites, each.Suite)
	if err != nil {
		return nil, err
	}
	generated, err := check.NewCase(of, suite.Params{Large: each.Large}, seed)
	if err == nil && each.Real {
		generated.Mode = casefile.Real
	}
	return generated, err
}

func (w *worker) runCases(each lane, seeds []uint64) error {
	run := check.Explore
	w.useThreads(each.Real)
	if each.Real {
		run = check.RunReal
	}
	for index, seed := range seeds {
		generated, err := w.generate(each, seed)
		if err != nil {
			return err
		}
		result := run(context.Background(), &w.runner, generated)
		answer := reply{Schedules: result.Schedules, Goals: result.Goals}
		answer.Finding, err = w.finding(generated, result)
		if err != nil {
			return err
		}
		if index == 0 {
			answer.MemoryMiB = memoryMiB()
		}
		w.send(answer)
		if answer.Finding != nil {
			break
		}
	}
	return nil
}

// replay lets ctx bound only the tries beyond what the case itself prescribes.
func (w *worker) replay(ctx context.Context, saved *casefile.Case) check.CaseResult {
	switch saved.Mode {
	case casefile.Sampled:
		return check.Explore(context.Background(), &w.runner, saved)
	case casefile.Real:
		first := check.RunReal(context.Background(), &w.runner, saved)
		if first.Failed != nil || first.Inconclusive != "" {
			return first
		}
		return check.CaseResult{Failed: check.Replay(ctx, &w.runner, saved).Failed}
	default:
		stored := &explorer.Replay{Schedule: saved.Schedule, Then: strategy.NewRandom(saved.Seed)}
		if first := w.runner.RunInput(saved.Input, stored); first.Verdict == explorer.Inconclusive {
			return check.CaseResult{Inconclusive: first.Reason}
		}
		return check.CaseResult{Failed: check.Search(ctx, &w.runner, saved).Failed}
	}
}

// finding returns nil if subject held.
func (w *worker) finding(subject *casefile.Case, result check.CaseResult) (*finding, error) {
	switch {
	case result.Failed != nil:
		subject = result.Failed
	case result.Inconclusive != "":
		subject.Violation = unsettled(noVerdictCause, result.Inconclusive)
	default:
		return nil, nil
	}
	subject.Fault = w.fault
	content, err := subject.Encode()
	const longestMessage = 4000
	violation := subject.Violation
	failure := Failure{
		Suite: subject.Suite, Invariant: violation.Invariant, Cause: violation.Cause,
		Message: violation.Message[:min(len(violation.Message), longestMessage)],
		Status:  Open, Operations: subject.Input.Operations(), Shrunk: subject.ShrunkFrom != nil,
	}
	if violation.Invariant == unknownInvariant {
		failure.Status = Unsettled
	}
	return &finding{
		Failure:    failure,
		Case:       content,
		Shrinkable: subject.Mode == casefile.Exact && failure.Status == Open,
		Lane:       lane{Suite: subject.Suite, Real: subject.Mode == casefile.Real},
	}, err
}
