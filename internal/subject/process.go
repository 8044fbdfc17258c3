package subject

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/worker"
)

// maxLine bounds one reply, far above the longest that the protocol needs.
const maxLine = 1 << 20

// process is one run of the command, with whatever it starts.
type process struct {
	*worker.Process
	ctx context.Context
}

func start(ctx context.Context, commandLine string) (*process, error) {
	if runtime.GOOS == "windows" { // without process groups, a subject's children could outlive the check
		return nil, errors.New("subjects need a Unix system; on Windows, use WSL")
	}
	started, err := worker.Start(exec.Command("/bin/sh", "-c", commandLine), maxLine)
	return &process{started, ctx}, err
}

// exchange sends a line and returns the next one that comes back.
func (p *process) exchange(request string, timeout time.Duration) (string, error) {
	p.Send([]byte(request))
	return p.receive(timeout)
}

// hangUp ends the input, and returns a line if one still comes, or else io.EOF.
func (p *process) hangUp() (string, error) {
	p.HangUp()
	return p.receive(startTimeout)
}

func (p *process) receive(timeout time.Duration) (line string, err error) {
	err = p.Receive(p.ctx, timeout, func(next []byte) (alive, done bool) {
		line = string(next)
		return true, true
	})
	return line, err
}

// segfaulted reports how a process that has ended did so. The shell reports a signal as 128 plus its number.
func (p *process) segfaulted() bool {
	state := p.State()
	return strings.Contains(state.String(), "segmentation fault") || state.ExitCode() == 128+11
}

// lastWords ends the process, and returns what matters of its standard error, under a heading.
func (p *process) lastWords() string {
	p.Stop()
	if excerpt := p.Log.Excerpt("  "); excerpt != "" {
		return "the subject's standard error:\n" + excerpt
	}
	return ""
}

// clip cuts a line short, for a message.
func clip(line string) string { return fmt.Sprintf("%.200s", line) }
