package worker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
)

// RepeatRaces is the setting under which the race detector reports a race each time, as the shrinker
// needs, and not once for each process. It comes after the user's own settings, and so overrides them.
const RepeatRaces = "suppress_equal_stacks=0 suppress_equal_addresses=0 halt_on_error=0 " +
	"log_path=stderr atexit_sleep_ms=0"

// A Client talks to one worker process at a time, and starts a new one when it has none.
type Client struct {
	// Arguments start a program that calls Serve, in Folder, with more settings in its Environment.
	Arguments, Environment []string
	Folder                 string
	// RaceSettings are added to GORACE.
	RaceSettings string
	// Inputs decodes the cases in replies.
	Inputs casefile.NewInput
	// Timeout is how long a worker may take to start, and in Do, to answer beyond the request's budget.
	Timeout time.Duration

	process *Process
}

// A StartError says that no worker could be had. That is the machine's doing or the build's, never a case's.
type StartError struct{ Cause error }

func (e StartError) Error() string { return "cannot start a worker: " + e.Cause.Error() }

// A Refusal is a worker's answer to a request that it cannot carry out.
type Refusal string

func (r Refusal) Error() string { return string(r) }

func (c *Client) start(ctx context.Context) (err error) {
	command := exec.Command(c.Arguments[0], c.Arguments[1:]...)
	command.Dir = c.Folder
	race := "GORACE=" + strings.TrimSpace(os.Getenv("GORACE")+" "+c.RaceSettings)
	command.Env = slices.Concat(command.Environ(), c.Environment, []string{race})
	c.process, err = Start(command, math.MaxInt)
	if err != nil {
		return StartError{err}
	}
	greeting, err := c.Receive(ctx, c.Timeout, nil)
	if err == nil && greeting.Version != Version {
		c.Stop()
		err = fmt.Errorf("it was built with another version of lockstep, whose protocol is %d and not %d",
			greeting.Version, Version)
	}
	if err != nil && ctx.Err() == nil {
		return StartError{err}
	}
	return err
}

// Send passes a request on, to a new worker if there is none.
func (c *Client) Send(ctx context.Context, request Request) (err error) {
	if request.Case != nil {
		request.Variant.Suite = request.Case.Suite
		request.CaseFile, err = request.Case.Encode()
	}
	if err == nil && c.process == nil {
		err = c.start(ctx)
	} else if err == nil {
		c.process.Log.reset()
	}
	if err != nil {
		return err
	}
	line, err := json.Marshal(request)
	c.process.Send(line)
	return err
}

// Receive waits for a reply, at most so long. If allowed is not nil, the worker may instead take that much,
// and timeout bounds only the gaps between its reports. After ctx's error or a *Death, the worker is gone.
func (c *Client) Receive(ctx context.Context, timeout time.Duration, allowed *Usage) (Reply, error) {
	var reply Reply
	var death Death
	answered := false
	err := c.process.Receive(ctx, timeout, func(line []byte) (alive, done bool) {
		_, message, _ := bytes.Cut(line, []byte(replyMark))
		reply = Reply{Used: death.Used}
		if json.Unmarshal(message, &reply) != nil {
			return false, false // it is the program's own output
		}
		answered = reply.Usage == nil
		if !answered {
			death.Used.add(*reply.Usage)
			death.Hung = allowed != nil && death.Used.Outlasts(*allowed)
		}
		return allowed != nil, answered || death.Hung || death.Used.Memory > memoryCeiling
	})
	switch {
	case answered:
		return c.decode(reply)
	case ctx.Err() != nil:
		c.Stop()
		return Reply{}, ctx.Err()
	case errors.Is(err, io.EOF):
		death.State = c.process.State()
	case err != nil:
		death.Timeout = timeout
	}
	c.process.stopForStacks()
	death.Stderr = c.Stop().String()
	return Reply{}, &death
}

func (c *Client) decode(reply Reply) (_ Reply, err error) {
	if reply.Refusal != "" {
		return Reply{}, Refusal(reply.Refusal)
	}
	if reply.CaseFile != nil {
		reply.Failed, err = casefile.Decode(reply.CaseFile, c.Inputs)
	}
	return reply, err
}

// Stop ends the worker, if there is one, and returns what it logged since the last request.
func (c *Client) Stop() *Log {
	process := c.process
	if process == nil {
		return &Log{}
	}
	c.process = nil
	process.Stop()
	return &process.Log
}

// Do implements driver.Handler, with a fresh worker for each request, so that none sees what another left
// behind. A worker that dies, or is interrupted with nothing to show, leaves the request inconclusive.
func (c *Client) Do(ctx context.Context, request driver.Request) (driver.Outcome, error) {
	var reply Reply
	err := c.Send(ctx, Request{Request: request})
	if err == nil {
		defer context.AfterFunc(ctx, c.process.HangUp)()
		lingering, cancel := Linger(ctx)
		defer cancel()
		// The sum of two durations may overflow.
		reply, err = c.Receive(lingering, max(c.Timeout, c.Timeout+request.Budget), nil)
	}
	log := c.Stop()
	_, died := errors.AsType[*Death](err)
	switch {
	case ctx.Err() != nil && reply.Failed == nil && reply.Schedules == 0:
		return driver.Outcome{Verdict: search.Inconclusive, Reason: Interrupted}, nil
	case died:
		return driver.Outcome{Verdict: search.Inconclusive, Reason: err.Error()}, nil
	case reply.Failed != nil && reply.Failed.Violation.IsRace():
		reply.Output = log.Race()
		reply.Failed.Violation.Message = strings.Replace(reply.Failed.Violation.Message, search.RaceReportNote, "", 1)
	}
	return reply.Outcome, err
}

// Interrupted is the reason of a request that was stopped before it had anything to show.
const Interrupted = "interrupted"

// grace is how long a worker gets to hand in what it has, after an interrupt.
var grace = 500 * time.Millisecond

// Linger returns a context that ends a moment after ctx does.
func Linger(ctx context.Context) (context.Context, context.CancelFunc) {
	lingering, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return lingering, func() {
		stop()
		cancel()
	}
}

// ShrinkerFor returns local, or for a data race in Go, a worker in which the detector repeats itself.
// The worker is this program again, with arguments and settings that lead it to Serve.
func ShrinkerFor(failed *casefile.Case, local *driver.Driver, arguments []string, settings ...string) driver.Handler {
	self, err := os.Executable()
	if err != nil || !local.NeedsGoDetector(failed) {
		return local
	}
	return &Client{
		Arguments: append([]string{self}, arguments...), Environment: settings,
		RaceSettings: RepeatRaces, Inputs: local.Inputs, Timeout: time.Minute,
	}
}
