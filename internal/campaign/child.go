package campaign

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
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

func startChild(ctx context.Context, command []string, wait time.Duration) (*child, error) {
	c := &child{command: exec.Command(command[0], command[1:]...), replies: make(chan reply)}
	// A race on real goroutines must end the case that has it, to be pinned on that case.
	race := "GORACE=" + strings.TrimSpace(os.Getenv("GORACE")+" halt_on_error=1")
	// glibc reserves 64 MiB of addresses for each thread, which under ulimit -v leaves little for the cases.
	c.command.Env = slices.Concat([]string{"MALLOC_ARENA_MAX=1"}, os.Environ(), []string{race})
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
	if _, err := c.receive(ctx, patience{silence: wait}); err != nil {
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

// patience says how long to wait for a reply.
type patience struct {
	silence time.Duration
	// If usage is set, the case may take that much, and silence bounds only the gaps between the worker's reports.
	usage *usage
}

// receive waits for a reply. After an error, which is ctx's or a *death, the process is gone.
func (c *child) receive(ctx context.Context, wait patience) (reply, error) {
	// Counting ticks rather than time keeps a suspended job from looking like a hang.
	const ticks = 10
	ticker := time.NewTicker(wait.silence / ticks)
	defer ticker.Stop()
	var used usage
	for silentTicks := 0; silentTicks < ticks; {
		select {
		case next, alive := <-c.replies:
			if !alive {
				return reply{}, &death{state: c.command.ProcessState, used: used, stderr: c.stderr.String()}
			}
			if next.Usage == nil {
				next.used = used
				return next, nil
			}
			used.add(*next.Usage)
			if used.Memory > memoryCeiling {
				return reply{}, &death{used: used, stderr: c.killForStacks()}
			}
			if wait.usage == nil {
				continue
			}
			silentTicks = 0
			if used.outlasts(*wait.usage) {
				return reply{}, &death{used: used, hung: true, stderr: c.killForStacks()}
			}
		case <-ctx.Done():
			c.kill()
			return reply{}, ctx.Err()
		case <-ticker.C:
			silentTicks++
		}
	}
	return reply{}, &death{timeout: wait.silence, used: used, stderr: c.killForStacks()}
}

// killForStacks returns the child's standard error, where Go answers SIGQUIT with its stacks.
func (c *child) killForStacks() string {
	if c.command.Process.Signal(syscall.SIGQUIT) == nil {
		timer := time.AfterFunc(time.Second, func() { _ = c.command.Process.Kill() })
		defer timer.Stop()
		c.drain()
	}
	c.kill()
	return c.stderr.String()
}

func (c *child) kill() {
	_ = c.command.Process.Kill() // It may have ended by itself.
	c.drain()
}

// drain discards replies until the process has ended.
func (c *child) drain() {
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

// death is the end of a child that crashed, or that was killed for taking too much time or memory.
type death struct {
	// state is nil if the supervisor killed the child.
	state *os.ProcessState
	// timeout is the time on the clock that the case outlasted, and hung says that its usage shows a hang.
	timeout time.Duration
	hung    bool
	used    usage
	stderr  string
}

func (d *death) Error() string { return d.violation().Message }

const (
	crashInvariant = "crash"
	silenceCause   = "no answer"
	memoryCause    = "fatal error: out of memory"
	raceReport     = "WARNING: DATA RACE"
)

var (
	crashLine = regexp.MustCompile(`(?m)^(fatal error: |panic: |` + raceReport + `).{0,80}`)
	numbers   = regexp.MustCompile(`0x[0-9a-f]+|[0-9]+`)
)

// limit says how the machine could be to blame.
func (d *death) limit() limit {
	switch {
	case d.timeout > 0 || d.hung:
		return timeLimit
	case d.state == nil:
		return memoryLimit
	case !d.state.Exited() && !crashLine.MatchString(d.stderr):
		return cmp.Or(limitIn(d.stderr), limitIn(d.state.String()))
	}
	return limitIn(d.stderr)
}

// violation is what the death means if the case is to blame.
func (d *death) violation() explorer.Violation {
	if d.limit() == timeLimit {
		message := fmt.Sprintf("the case did not end: it computed for %v, and for %v every goroutine was blocked\n%s",
			d.used.CPU.Round(time.Second), d.used.Blocked.Round(time.Second), d.stderr)
		return explorer.Violation{Invariant: "live", Cause: silenceCause, Message: message}
	}
	if d.state == nil {
		message := fmt.Sprintf("the process grew past %d MiB\n%s", memoryCeiling>>20, d.stderr)
		return explorer.Violation{Invariant: crashInvariant, Cause: memoryCause, Message: message}
	}
	message := fmt.Sprintf("the process ended with %v\n%s", d.state, d.stderr)
	crash := explorer.Violation{Invariant: crashInvariant, Cause: d.state.String(), Message: message}
	switch line := crashLine.FindString(d.stderr); {
	case strings.HasPrefix(line, raceReport):
		return explorer.DataRace(crash.Message) // so that a build without the detector knows it cannot tell
	case line != "":
		crash.Cause = numbers.ReplaceAllString(strings.TrimSpace(line), "N")
	}
	return crash
}
