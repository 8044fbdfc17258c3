package native

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"sync/atomic"
	"time"

	"github.com/lockstep/lockstep/internal/search"
)

// A process is the program, from its start. Once it makes a thread it forks a child for each run.
type process struct {
	*shared
	unmap  func()
	output *os.File
	kill   context.CancelFunc
	// ended is closed once state and startErr are set.
	ended    chan struct{}
	state    *os.ProcessState
	startErr error
	// exited is set just before, while the shared memory is sure to be there.
	exited atomic.Bool

	greeted bool
	// serving says that the process is waiting to be told to run, and runs how often it has been.
	serving bool
	runs    int
	// After a spin that fails, more and more waits go straight to sleep, as in cpp/channel.cpp.
	rest, lastRest int
}

func startProcess(input *Input, forkEarly bool) (*process, error) {
	p := &process{ended: make(chan struct{})}
	channel, err := p.openChannel()
	if err != nil {
		return nil, err
	}
	p.maxDelay, p.forkEarly = int64(input.delay()), number(forkEarly)
	var ctx context.Context
	ctx, p.kill = context.WithCancel(context.Background())
	command := exec.CommandContext(ctx, input.Program, input.commandLine()...)
	command.Stdout, command.Stderr, command.ExtraFiles = p.output, p.output, []*os.File{channel}
	command.Env = append(environment(), runtimeMark+"=3", "LD_BIND_NOW=1")
	go func() {
		err := runAtFixedAddresses(command)
		p.state = command.ProcessState
		if p.state == nil {
			p.startErr = err
		}
		_ = channel.Close() // nothing was written through it
		p.exited.Store(true)
		p.wake()
		close(p.ended)
	}()
	return p, nil
}

func number(flag bool) uint32 {
	if flag {
		return 1
	}
	return 0
}

// stop first asks a process that is between runs to end. A kill would orphan
// the child that it has ready, and in a container there may be nothing to reap that.
func (p *process) stop() {
	if p.serving && p.turn.Load() == ownSide {
		p.handOver(int64(search.Stop))
		select {
		case <-p.ended:
		case <-time.After(time.Second):
		}
	}
	p.kill()
	<-p.ended
	p.unmap()
	_ = p.output.Close() // it is only memory
}

func (p *process) handOver(answer int64) {
	p.answer = answer
	p.turn.Store(programSide)
	if p.asleep[programSide].Load() != 0 {
		p.wake()
	}
}

// A run that takes no step is stuck after so many looks, or fewer if it is asleep in a system call.
const (
	lookInterval   = 20 * time.Millisecond
	looksIfRunning = 500
	looksIfAsleep  = 75
	looksToAnswer  = 50
)

// maxOutputBytes bounds what one run may print, since that is kept in memory.
const maxOutputBytes = 256 << 20

var (
	errEnded  = errors.New("the process has ended")
	errStuck  = errors.New("it takes no step, and does not say where it is")
	errChatty = errors.New("one schedule prints more than 256 MiB")
)

// awaitTurn returns nil once the program has handed over. It counts looks, so that a pause of the machine is no fault.
func (p *process) awaitTurn(ctx context.Context) error {
	if p.spin() {
		return nil
	}
	p.asleep[ownSide].Store(1)
	defer p.asleep[ownSide].Store(0)
	heartbeat, quiet, asleep := p.heartbeat.Load(), 0, 0
	for p.turn.Load() != ownSide {
		if p.exited.Load() {
			<-p.ended
			return errEnded
		}
		if p.sleep(lookInterval) {
			continue
		}
		if err := p.look(ctx); err != nil {
			return err
		}
		quiet++
		asleep = (asleep + 1) * int(number(p.isAsleep()))
		if now := p.heartbeat.Load(); now != heartbeat {
			heartbeat, quiet, asleep = now, 0, 0
		}
		if asleep == looksIfAsleep {
			quiet = max(quiet, looksIfRunning)
		}
		if quiet == looksIfRunning {
			p.askWhere()
		} else if quiet > looksIfRunning+looksToAnswer {
			return errStuck
		}
	}
	return nil
}

func (p *process) look(ctx context.Context) error {
	switch {
	case p.foreign.Load() != 0:
		return errEnded
	case p.outputSize() > maxOutputBytes:
		return errChatty
	}
	return ctx.Err()
}

func (p *process) spin() bool {
	const turns, maxRest = 2_000_000, 255
	if p.rest > 0 {
		p.rest--
		return false
	}
	for range turns {
		if p.turn.Load() == ownSide {
			p.lastRest = 0
			return true
		}
	}
	p.lastRest = min(2*p.lastRest+1, maxRest)
	p.rest = p.lastRest
	return false
}

func (p *process) outputSize() int64 {
	info, err := p.output.Stat()
	if err != nil {
		return 0
	}
	return info.Size()
}

// lastPrinted returns the end of the run's output.
func (p *process) lastPrinted() string {
	const enough = 4096
	size := p.outputSize()
	return p.printed(max(size-enough, 0), size)
}

func (p *process) printed(start, end int64) string {
	text := make([]byte, min(max(end-start, 0), maxOutputBytes))
	count, _ := p.output.ReadAt(text, start) // what cannot be read is not shown
	return string(text[:count])
}
