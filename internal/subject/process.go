package subject

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"time"
)

// maxLine bounds one reply, far above the longest that the protocol needs.
const maxLine = 1 << 20

var errTimeout = errors.New("timed out")

// process is one run of the command, with whatever it starts.
type process struct {
	command *exec.Cmd
	input   *os.File
	output  *os.File
	errors  *os.File
	lines   *bufio.Scanner
	kill    func()        // ends the process and its children; safe to repeat
	exited  chan struct{} // closed once they are gone
	drained chan struct{} // closed once stderr is complete
	stderr  excerpt
}

func start(commandLine string) (_ *process, err error) {
	var readers, writers [3]*os.File
	defer func() {
		closeAll(readers[0], writers[1], writers[2])
		if err != nil {
			closeAll(writers[0], readers[1], readers[2])
		}
	}()
	for i := range readers {
		if readers[i], writers[i], err = os.Pipe(); err != nil {
			return nil, err
		}
	}
	p := &process{
		command: shell(commandLine), input: writers[0], output: readers[1], errors: readers[2],
		lines: bufio.NewScanner(readers[1]), exited: make(chan struct{}), drained: make(chan struct{}),
	}
	p.lines.Buffer(nil, maxLine)
	p.lines.Split(wholeLines)
	p.command.Stdin, p.command.Stdout, p.command.Stderr = readers[0], writers[1], writers[2]
	if p.kill, err = startGroup(p.command); err != nil {
		return nil, err
	}
	go func() {
		_ = p.command.Wait() // the outcome is read from ProcessState
		p.kill()             // or its children would keep the pipes open
		close(p.exited)
	}()
	go func() {
		p.stderr.read(p.errors)
		close(p.drained)
	}()
	return p, nil
}

// wholeLines drops a last line that has no end: half a reply from a subject
// that died is neither its answer nor a breach of the protocol.
func wholeLines(data []byte, _ bool) (advance int, line []byte, err error) {
	return bufio.ScanLines(data, false)
}

// exchange sends a line and returns the next one that comes back.
func (p *process) exchange(request string, timeout time.Duration) (string, error) {
	return p.receive(timeout, func() {
		_, _ = io.WriteString(p.input, request+"\n") // if it has gone, reading says so
	})
}

// hangUp ends the input, and returns a line if one still comes, or else io.EOF.
func (p *process) hangUp(timeout time.Duration) (string, error) {
	return p.receive(timeout, func() { closeAll(p.input) })
}

// receive calls send and reads a line. It returns io.EOF only once the process has exited.
func (p *process) receive(timeout time.Duration, send func()) (string, error) {
	var line string
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		send()
		if p.lines.Scan() {
			line = p.lines.Text()
		} else if err = p.lines.Err(); err == nil {
			<-p.exited
			err = io.EOF
		}
	}()
	if !await(done, timeout) {
		return "", errTimeout
	}
	return line, err
}

// stop ends the process, and returns what matters of its standard error.
func (p *process) stop() *excerpt {
	p.kill()
	<-p.exited
	await(p.drained, time.Second) // a child that left the group may hold the pipe for ever
	closeAll(p.input, p.output, p.errors)
	<-p.drained
	return &p.stderr
}

// await counts its timeout in ticks, so that a pause of this process or of the
// whole machine costs one tick and is not blamed on the subject.
func await(done <-chan struct{}, timeout time.Duration) bool {
	const ticks = 8
	ticker := time.NewTicker(timeout / ticks)
	defer ticker.Stop()
	for range ticks {
		select {
		case <-done:
			return true
		case <-ticker.C:
		}
	}
	return false
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // pipes lose nothing on close, and nil or closed files do no harm
	}
}
