package campaign

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/tether"
)

// child is a worker process. It ends when its standard input closes, which is
// how it dies with a supervisor that was killed.
type child struct {
	command *exec.Cmd
	input   io.Writer
	replies chan reply // closed when the process has ended
	stderr  headBuffer
}

func startChild(ctx context.Context, command []string, patience time.Duration) (*child, error) {
	c := &child{command: exec.Command(command[0], command[1:]...), replies: make(chan reply)}
	// A race on real goroutines must end the case that has it, to be pinned on that case.
	c.command.Env = append(os.Environ(), "GORACE="+strings.TrimSpace(os.Getenv("GORACE")+" halt_on_error=1"))
	c.command.Stderr = &c.stderr
	tether.Tie(c.command) // for one that is too far gone to notice its input close
	input, inputErr := c.command.StdinPipe()
	output, outputErr := c.command.StdoutPipe()
	if err := errors.Join(inputErr, outputErr); err != nil {
		return nil, err
	}
	if err := c.command.Start(); err != nil {
		return nil, err
	}
	c.input = input
	go c.read(output)
	if _, err := c.receive(ctx, patience); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *child) read(output io.Reader) {
	defer close(c.replies)
	for decoder := json.NewDecoder(output); ; {
		var next reply
		if decoder.Decode(&next) != nil {
			break
		}
		c.replies <- next
	}
	_, _ = io.Copy(io.Discard, output)
	_ = c.command.Wait() // The state of the process tells how it ended.
}

// send does not wait, since a child that has hung reads nothing.
func (c *child) send(message request) {
	c.stderr.reset()
	go func() { _ = json.NewEncoder(c.input).Encode(message) }() // A child that is gone shows in receive.
}

// receive waits for a reply. After an error, which is ctx's or a *death, the process is gone.
func (c *child) receive(ctx context.Context, patience time.Duration) (reply, error) {
	timer := time.NewTimer(patience)
	defer timer.Stop()
	select {
	case next, alive := <-c.replies:
		if !alive {
			return reply{}, &death{state: c.command.ProcessState, stderr: c.stderr.String()}
		}
		return next, nil
	case <-ctx.Done():
		c.kill()
		return reply{}, ctx.Err()
	case <-timer.C:
		if c.command.Process.Signal(syscall.SIGQUIT) == nil { // Go answers with its stacks.
			select {
			case <-c.replies:
			case <-time.After(time.Second):
			}
		}
		c.kill()
		return reply{}, &death{silence: patience, stderr: c.stderr.String()}
	}
}

func (c *child) kill() {
	_ = c.command.Process.Kill() // It may have ended by itself.
	for alive := true; alive; {
		_, alive = <-c.replies
	}
}

// headBuffer keeps the start of what a child writes, which is where Go names the cause of a crash.
type headBuffer struct {
	mutex sync.Mutex
	head  []byte
}

func (b *headBuffer) Write(data []byte) (int, error) {
	const kept = 8 << 10
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.head = append(b.head, data[:min(len(data), kept-len(b.head))]...)
	return len(data), nil
}

func (b *headBuffer) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return string(b.head)
}

func (b *headBuffer) reset() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.head = b.head[:0]
}

// death is the end of a child that crashed, or that was killed after a silence.
type death struct {
	state   *os.ProcessState
	silence time.Duration
	stderr  string
}

func (d *death) Error() string { return d.violation().Message }

const (
	crashInvariant = "crash"
	silenceCause   = "no answer"
	raceReport     = "WARNING: DATA RACE"
)

var (
	crashLine = regexp.MustCompile(`(?m)^(fatal error: |panic: |` + raceReport + `).{0,80}`)
	numbers   = regexp.MustCompile(`0x[0-9a-f]+|[0-9]+`)
)

// needsConfirming reports whether the machine could be to blame: a suspended
// job looks like a hang, and anybody can send a signal.
func (d *death) needsConfirming() bool {
	return d.silence > 0 || !d.state.Exited() && !crashLine.MatchString(d.stderr)
}

func (d *death) violation() explorer.Violation {
	if d.silence > 0 {
		return explorer.Violation{Invariant: "live", Cause: silenceCause, Message: fmt.Sprintf("the case did not end within %v\n%s", d.silence, d.stderr)}
	}
	crash := explorer.Violation{Invariant: crashInvariant, Cause: d.state.String(), Message: fmt.Sprintf("the process ended with %v\n%s", d.state, d.stderr)}
	switch line := crashLine.FindString(d.stderr); {
	case strings.HasPrefix(line, raceReport):
		return explorer.DataRace(crash.Message) // so that a build without the detector knows it cannot tell
	case line != "":
		crash.Cause = numbers.ReplaceAllString(strings.TrimSpace(line), "N")
	}
	return crash
}
