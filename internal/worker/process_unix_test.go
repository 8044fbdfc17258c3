//go:build unix

package worker

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
)

// family is a child that ignores polite signals, and has a child of its own. Both hold descriptor 3.
func family(ctx context.Context, lifeline *os.File) *exec.Cmd {
	command := exec.CommandContext(ctx, "/bin/sh", "-c", "trap '' INT TERM HUP; sleep 600 & echo started >&3; wait")
	command.ExtraFiles = []*os.File{lifeline}
	return command
}

// watchFamily gives start the end of a pipe for a family to hold. It calls end once the family has
// started, and then requires the pipe to close, which a process id cannot tell of a zombie.
func watchFamily(t *testing.T, start func(lifeline *os.File), end func()) {
	t.Helper()
	reader, lifeline, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer closeQuietly(reader)
	_ = reader.SetReadDeadline(time.Now().Add(time.Minute)) // only so that a failure ends
	start(lifeline)
	_, err = io.ReadFull(reader, make([]byte, len("started\n")))
	end()
	closeQuietly(lifeline)
	if _, survived := io.ReadAll(reader); err != nil || survived != nil {
		t.Errorf("starting: %v; a process is still alive: %v", err, survived)
	}
}

func TestNoSignalLeavesAnOrphan(t *testing.T) {
	const variable = "LOCKSTEP_TEST_SUPERVISOR"
	if os.Getenv(variable) != "" {
		syscall.CloseOnExec(3) // so that only the family gets it
		t.Fatal(Run(family(t.Context(), os.NewFile(3, "lifeline"))))
	}
	for _, fatal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGQUIT} {
		supervisor := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		supervisor.Env = append(os.Environ(), variable+"=1")
		watchFamily(t, func(lifeline *os.File) {
			supervisor.ExtraFiles = []*os.File{lifeline}
			if err := supervisor.Start(); err != nil {
				t.Fatal(err)
			}
		}, func() { _ = supervisor.Process.Signal(fatal) })
		_ = supervisor.Wait() // it was killed
	}
}

func TestTheEndOfItsContextEndsAWholeFamily(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	watchFamily(t, func(lifeline *os.File) {
		go func() {
			_, err := Output(family(ctx, lifeline))
			ended <- err
		}()
	}, func() {
		cancel()
		if <-ended == nil {
			t.Error("a command that was killed passes for one that succeeded")
		}
	})
}

func TestAWorkerOfAnotherVersionIsRefused(t *testing.T) {
	greeting := fmt.Sprintf(`echo 'its own output'; echo 'no line break%s{"Version": 99}'; sleep 600`, replyMark)
	client := Client{Arguments: []string{"/bin/sh", "-c", greeting}, Timeout: time.Minute}
	if _, err := client.Do(t.Context(), driver.Request{}); err == nil || !strings.Contains(err.Error(), "protocol is 99") {
		t.Errorf("got %v", err)
	}
}

// endless is a target whose schedules never run out. After some, it signals its supervisor.
type endless struct {
	seamrun.Executor
	runs atomic.Int32
}

type noInput struct{}

func (*noInput) Validate() error { return nil }
func (*noInput) Operations() int { return 0 }
func (*noInput) String() string  { return "" }

func (*endless) Generate(uint64) (search.Input, error) { return &noInput{}, nil }
func (*endless) NewInput() search.Input                { return &noInput{} }

func (e *endless) Run(context.Context, search.Input, search.Strategy) search.Result {
	if e.runs.Add(1) == 100 {
		_ = syscall.Kill(os.Getppid(), syscall.SIGUSR1)
	}
	return search.Result{Verdict: search.Held}
}

func (e *endless) Repeat(ctx context.Context, input search.Input, by search.Strategy, next func(*search.Result) search.Strategy) {
	for by != nil {
		by = next(new(e.Run(ctx, input, by)))
	}
}

func TestAnInterruptedWorkerHandsInWhatItHas(t *testing.T) {
	grace = time.Minute // for a busy machine; no other test here waits for it
	if os.Getenv(Variable) != "" {
		Serve(func(Request) (*driver.Driver, error) { return &driver.Driver{Target: &endless{}}, nil })
	}
	ctx, stop := signal.NotifyContext(t.Context(), syscall.SIGUSR1)
	defer stop()
	client := Client{
		Arguments: []string{os.Args[0], "-test.run=^" + t.Name() + "$"}, Environment: []string{Variable + "=endless"}, Timeout: time.Hour,
	}
	request := driver.Request{Action: driver.Sample, Case: &casefile.Case{Failure: search.Failure{Input: &noInput{}}}}
	if outcome, err := client.Do(ctx, request); err != nil || outcome.Schedules < 50 {
		t.Errorf("got %+v, %v", outcome, err)
	}
}
