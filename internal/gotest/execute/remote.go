package execute

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"

	"github.com/lockstep/lockstep/internal/gotest/handover"
	"github.com/lockstep/lockstep/internal/gotest/testjob"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/worker"
)

// OneRunVariable tells a test binary to be the Server of a Remote.
const OneRunVariable = "LOCKSTEP_ONE_RUN"

// answerMark begins each answer, since C may print too.
const answerMark = "\x1erun "

// A call is one method of a Machine. With no field set, it is Output.
type call struct {
	Begin  *handover.Setup   `json:",omitempty"`
	Resume *handover.Command `json:",omitempty"`
	Stack  *search.ThreadID  `json:",omitempty"`
	Leaked bool              `json:",omitempty"`
	Origin *search.ThreadID  `json:",omitempty"`

	Coverage, Compared bool `json:",omitempty"`
}

type answer struct {
	Event  *handover.Event `json:",omitempty"`
	Stack  Stack           `json:",omitzero"`
	Origin Origin          `json:",omitzero"`
	Leaked []int32         `json:",omitempty"`
	Text   string          `json:",omitempty"`

	Coverage handover.Coverage `json:",omitzero"`
	Compared [][]byte          `json:",omitempty"`
}

// Remote is the Machine that starts a process for each run. That resets anything on any system, but slowly.
type Remote struct {
	Job *testjob.Job
	// Environment is the one that this process was started with.
	Environment []string

	process *worker.Process
	raced   bool
}

func (m *Remote) ask(question call) (reply answer) {
	line, _ := json.Marshal(question) // it is plain data
	m.process.Send(line)
	// The process has a watchdog of its own.
	err := m.process.Receive(context.Background(), math.MaxInt64, func(line []byte) (_, done bool) {
		_, text, marked := bytes.Cut(line, []byte(answerMark))
		return true, marked && json.Unmarshal(text, &reply) == nil
	})
	if err != nil {
		m.process.Stop()
		death := worker.Death{State: m.process.State(), Stderr: m.process.Log.String()}
		worker.Abandon(search.Result{Reason: death.Error()})
	}
	m.raced = m.raced || reply.Event != nil && reply.Event.Raced
	return reply
}

// Begin implements Machine.
func (m *Remote) Begin(setup *handover.Setup) *handover.Event {
	command := exec.Command(m.Job.Command[0], m.Job.Command[1:]...)
	command.Env = append([]string{OneRunVariable + "=1"}, m.Environment...)
	process, err := worker.Start(command, math.MaxInt)
	if err != nil {
		worker.Abandon(search.Result{Reason: "cannot start a process for a schedule: " + err.Error()})
	}
	m.process, m.raced = process, false
	return m.ask(call{Begin: setup}).Event
}

// Resume implements Machine.
func (m *Remote) Resume(command handover.Command) *handover.Event {
	return m.ask(call{Resume: &command}).Event
}

// Stack implements Machine.
func (m *Remote) Stack(thread search.ThreadID) Stack { return m.ask(call{Stack: &thread}).Stack }

// Origin implements Machine.
func (m *Remote) Origin(thread search.ThreadID) Origin { return m.ask(call{Origin: &thread}).Origin }

// Leaked implements Machine.
func (m *Remote) Leaked() []int32 { return m.ask(call{Leaked: true}).Leaked }

// Coverage implements Machine.
func (m *Remote) Coverage() handover.Coverage { return m.ask(call{Coverage: true}).Coverage }

// Compared implements Machine.
func (m *Remote) Compared() [][]byte { return m.ask(call{Compared: true}).Compared }

// Output implements Machine.
func (m *Remote) Output() string { return m.ask(call{}).Text }

// End implements Machine.
func (m *Remote) End() {
	m.process.Stop()
	if m.raced {
		fmt.Fprintln(os.Stderr, m.process.Log.String())
	}
	EmptyFolder(m.Job.Temporary)
}

// A Server is the other end of a Remote.
type Server struct {
	Machine Machine
	Calls   *bufio.Reader
	Answers io.Writer
}

// Serve answers calls until there are no more.
func (s *Server) Serve() {
	for {
		var question call
		line, err := s.Calls.ReadBytes('\n')
		if err != nil || json.Unmarshal(line, &question) != nil {
			return
		}
		switch {
		case question.Begin != nil:
			s.send(answer{Event: s.Machine.Begin(question.Begin)})
		case question.Resume != nil:
			s.send(answer{Event: s.Machine.Resume(*question.Resume)})
		case question.Stack != nil:
			s.send(answer{Stack: s.Machine.Stack(*question.Stack)})
		case question.Origin != nil:
			s.send(answer{Origin: s.Machine.Origin(*question.Origin)})
		case question.Leaked:
			s.send(answer{Leaked: s.Machine.Leaked()})
		case question.Coverage:
			s.send(answer{Coverage: s.Machine.Coverage()})
		case question.Compared:
			s.send(answer{Compared: s.Machine.Compared()})
		default:
			s.send(answer{Text: s.Machine.Output()})
		}
	}
}

// Abandon answers in place of a Resume that does not return, and serves the calls that follow.
func (s *Server) Abandon(what string) {
	s.send(answer{Event: &handover.Event{Reason: handover.Stuck, Text: what}})
	s.Serve()
}

func (s *Server) send(reply answer) {
	line, _ := json.Marshal(reply) // it is plain data
	fmt.Fprintf(s.Answers, "%s%s\n", answerMark, line)
}
