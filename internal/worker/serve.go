package worker

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
)

// replies is the standard output as the process began with it.
var replies = struct {
	sync.Mutex
	*os.File
	greeted bool
}{File: os.Stdout}

// Serve turns this process into a worker, and does not return. open gives the driver for each
// request. When its input closes, the process stops its schedule, answers with what it has, and exits.
func Serve(open func(Request) (*driver.Driver, error)) {
	// A batch scheduler signals every process; what follows is up to the supervisor.
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	requests := make(chan Request, 1)
	ctx, interrupt := context.WithCancel(context.Background())
	go readRequests(os.Stdin, requests, interrupt)
	nothing, _ := os.OpenFile(os.DevNull, os.O_RDWR, 0) // even a nil file keeps the program out of the protocol
	os.Stdin, os.Stdout = nothing, nothing
	send(nil)
	var metering atomic.Bool
	startMeter := sync.OnceFunc(func() { go reportUsage(&metering) })
	for request := range requests {
		if request.Metered {
			startMeter()
		}
		metering.Store(request.Metered)
		target, err := open(request)
		if err == nil {
			err = handle(ctx, target, request)
		}
		if err != nil {
			send(&Reply{Refusal: err.Error()})
		}
		metering.Store(false)
	}
	os.Exit(0)
}

// Abandon answers the request in hand as inconclusive, and exits. Any goroutine may call it, even before Serve.
func Abandon(run search.Result) {
	send(&Reply{Outcome: driver.Outcome{Verdict: search.Inconclusive, Reason: run.Reason, Part: run.Part}})
	os.Exit(0)
}

func readRequests(input io.Reader, requests chan<- Request, interrupt func()) {
	for decoder := json.NewDecoder(input); ; {
		var request Request
		if decoder.Decode(&request) != nil {
			break
		}
		requests <- request
	}
	interrupt()
	close(requests)
	time.Sleep(grace) // a program that takes no step never gets to an answer
	os.Exit(0)
}

// send writes the greeting if that is still due, and then reply unless it is nil.
func send(reply *Reply) {
	replies.Lock()
	defer replies.Unlock()
	write := func(reply *Reply) {
		line, _ := json.Marshal(reply) // it holds only plain data
		if _, err := fmt.Fprintf(replies.File, "%s%s\n", replyMark, line); err != nil {
			os.Exit(0) // the supervisor is gone
		}
	}
	if !replies.greeted {
		replies.greeted = true
		write(&Reply{Version: Version})
	}
	if reply != nil {
		write(reply)
	}
}

func handle(ctx context.Context, target *driver.Driver, request Request) (err error) {
	if len(request.Seeds) > 0 {
		return runSeeds(ctx, target, request)
	}
	request.Case, err = casefile.Decode(request.CaseFile, target.Inputs)
	if err != nil {
		return err
	}
	outcome, err := target.Do(ctx, request.Request)
	if err != nil {
		return err
	}
	return answer(Reply{Outcome: outcome})
}

func runSeeds(ctx context.Context, target *driver.Driver, request Request) error {
	limits := target.Usual()
	limits.Features = request.Guided
	for index := range request.Seeds {
		generated, err := request.CaseOfSeed(index, target)
		if err != nil {
			return err
		}
		var reply Reply
		if request.Variant.Real {
			reply.Outcome = target.SampleReal(ctx, generated)
		} else {
			reply.Outcome = target.Sample(ctx, generated, limits)
		}
		last := index == len(request.Seeds)-1 || reply.Verdict != search.Held
		if last {
			reply.Outcome, reply.MemoryMiB = target.Conclude(reply.Outcome), MemoryMiB()
		}
		if err := answer(reply); err != nil || last {
			return err
		}
	}
	return nil
}

func answer(reply Reply) (err error) {
	if reply.Failed != nil {
		reply.CaseFile, err = reply.Failed.Encode()
	}
	if err == nil {
		send(&reply)
	}
	return err
}
