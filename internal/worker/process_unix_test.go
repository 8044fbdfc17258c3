//go:build unix

package worker

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/driver"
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
	closeQuietly(lifeline)
	end()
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
	}, cancel)
	if <-ended == nil {
		t.Error("a command that was killed passes for one that succeeded")
	}
}

func TestAWorkerOfAnotherVersionIsRefused(t *testing.T) {
	greeting := fmt.Sprintf(`echo 'its own output'; echo 'no line break%s{"Version": 99}'; sleep 600`, replyMark)
	client := Client{Arguments: []string{"/bin/sh", "-c", greeting}, Timeout: time.Minute}
	if _, err := client.Do(t.Context(), driver.Request{}); err == nil || !strings.Contains(err.Error(), "protocol is 99") {
		t.Errorf("got %v", err)
	}
}
