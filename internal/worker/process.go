// Package worker is how lockstep runs other processes: one supervisor ([Process]), one reader of
// crashes ([Death]), and one protocol for children that have a driver ([Client] and [Serve]).
package worker

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

// A Process is a child, with whatever that starts. None of them outlives this process, however it ends.
// They are in a group of their own, so a Ctrl-C reaches only this process, which decides what follows.
type Process struct {
	// Log holds what matters of the standard error.
	Log Log

	command *exec.Cmd
	input   io.WriteCloser
	output  *os.File
	kill    func() // safe to repeat
	lines   chan []byte
	readErr error // set before lines is closed
	ended   chan struct{}
}

// Start starts a command that answers in lines of at most maxLine bytes.
func Start(command *exec.Cmd, maxLine int) (*Process, error) {
	p := &Process{command: command, lines: make(chan []byte), ended: make(chan struct{})}
	// Wait would close a pipe of its own making, with lines still in it.
	output, childOutput, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer closeQuietly(childOutput)
	errorOutput, childErrors, err := os.Pipe()
	if err == nil {
		defer closeQuietly(childErrors)
		command.Stdout, command.Stderr = childOutput, childErrors
		p.input, err = command.StdinPipe()
	}
	if err == nil {
		p.kill, err = startGroup(command)
	}
	if err != nil {
		closeQuietly(output, errorOutput)
		return nil, err
	}
	p.output = output
	var readers sync.WaitGroup
	readers.Go(func() { p.Log.read(errorOutput) })
	go p.readLines(output, maxLine)
	go func() {
		_ = command.Wait() // the outcome is read from ProcessState
		p.kill()           // or its children would keep the pipes open
		// One that has left the group may hold them for ever.
		giveUp := time.AfterFunc(time.Second, func() { closeQuietly(errorOutput) })
		readers.Wait()
		giveUp.Stop()
		closeQuietly(errorOutput)
		close(p.ended)
	}()
	return p, nil
}

func (p *Process) readLines(output io.Reader, maxLine int) {
	defer close(p.lines)
	scanner := bufio.NewScanner(output)
	scanner.Buffer(nil, maxLine)
	// Half a line from a process that died is neither its answer nor a breach of any protocol.
	scanner.Split(func(data []byte, _ bool) (int, []byte, error) { return bufio.ScanLines(data, false) })
	for scanner.Scan() {
		p.lines <- bytes.Clone(scanner.Bytes())
	}
	p.readErr = scanner.Err()
}

// Send writes a line. It does not wait, since a child that has hung reads nothing; one that is gone shows in Receive.
func (p *Process) Send(line []byte) {
	go func() { _, _ = p.input.Write(append(line, '\n')) }()
}

// HangUp ends the child's input.
func (p *Process) HangUp() { closeQuietly(p.input) }

// ErrSilent is a child that said nothing for too long.
var ErrSilent = errors.New("timed out")

// Receive passes lines to take until that reports that it is done. Otherwise it returns io.EOF once the
// process has ended, ctx's error, or ErrSilent after so long without a line that take calls a sign of life.
func (p *Process) Receive(ctx context.Context, silence time.Duration, take func(line []byte) (alive, done bool)) error {
	// Counting ticks keeps a pause of this process, or of the whole machine, from being blamed on the child.
	const ticks = 10
	ticker := time.NewTicker(max(silence/ticks, 1))
	defer ticker.Stop()
	lines, ended := p.lines, chan struct{}(nil)
	for silentTicks := 0; silentTicks < ticks; {
		select {
		case line, open := <-lines:
			if !open && p.readErr != nil {
				return p.readErr
			}
			if !open {
				lines, ended = nil, p.ended
				continue
			}
			alive, done := take(line)
			if done {
				return nil
			}
			if alive {
				silentTicks = 0
			}
		case <-ended:
			return io.EOF
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
			silentTicks++
		}
	}
	return ErrSilent
}

// Stop kills the process and its children. Once it returns, State and Log are final. It may be repeated.
func (p *Process) Stop() {
	p.kill()
	<-p.ended
	closeQuietly(p.output)
	for open := true; open; {
		_, open = <-p.lines
	}
}

// stopForStacks gives a Go program the chance to print its goroutines first.
func (p *Process) stopForStacks() {
	if p.command.Process.Signal(syscall.SIGQUIT) == nil {
		_ = p.Receive(context.Background(), time.Second, func([]byte) (_, _ bool) { return })
	}
	p.Stop()
}

// State says how the process ended, once Receive has returned io.EOF or Stop has returned.
func (p *Process) State() *os.ProcessState { return p.command.ProcessState }

// Run is command.Run under the same supervision. When the context that the command was made with ends,
// its Cancel is called if it has a WaitDelay, and otherwise its whole group is killed.
func Run(command *exec.Cmd) error {
	started := make(chan func(), 1)
	if command.Cancel != nil && command.WaitDelay == 0 {
		command.Cancel = func() error {
			(<-started)()
			return nil
		}
	}
	kill, err := startGroup(command)
	if err != nil {
		return err
	}
	defer kill()
	started <- kill
	return command.Wait()
}

// Output runs a command and returns its standard output. If it fails, its own message is the error.
func Output(command *exec.Cmd) ([]byte, error) {
	var output, messages bytes.Buffer
	command.Stdout, command.Stderr = &output, &messages
	err := Run(command)
	if err != nil && messages.Len() > 0 {
		err = errors.New(strings.TrimSpace(messages.String()))
	}
	return output.Bytes(), err
}

func closeQuietly(files ...io.Closer) {
	for _, file := range files {
		_ = file.Close() // pipes lose nothing on close, and nil or closed files do no harm
	}
}
