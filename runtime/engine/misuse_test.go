package engine_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/graph"
)

func TestZeroEngineIsRefused(t *testing.T) {
	if err := new(engine.Engine).Run(context.Background(), submitAll()); !errors.Is(err, engine.ErrConfig) {
		t.Errorf("got %v", err)
	}
}

// An observer is called in the middle of a submission, which makes the overlap certain.
func TestOverlappingCallsFailTheRun(t *testing.T) {
	for name, intrude := range map[string]func(*engine.Run) error{
		"Submit": submitAll(graph.Task{}),
		"Launch": launchChain(nil, 1),
		"Wait":   (*engine.Run).Wait,
	} {
		var current *engine.Run
		var refusal error
		e := newEngine(t, engine.Config{Observer: func(event engine.Event) {
			if event.Kind == engine.Placed && current != nil {
				run := current
				current = nil
				refusal = intrude(run)
			}
		}})
		err := e.Run(context.Background(), func(run *engine.Run) error {
			current = run
			return submitAll(graph.Task{})(run)
		})
		if !errors.Is(refusal, engine.ErrConcurrent) || !errors.Is(err, engine.ErrConcurrent) {
			t.Errorf("%s got %v, and the run %v", name, refusal, err)
		}
		mustRun(t, e, submitAll(graph.Task{Kernel: nothing}))
	}
}

// mute is a device that fails without saying why.
type mute struct{ engine.Device }

func (d mute) Start(host engine.Host) {
	d.Device.Start(host)
	host.Fail(nil)
}

// leaky is a device whose last flush fails.
type leaky struct {
	engine.Device
	host engine.Host
}

var errFlush = errors.New("flush failed")

func (d *leaky) Start(host engine.Host) { d.host = host; d.Device.Start(host) }
func (d *leaky) Stop()                  { d.Device.Stop(); d.host.Fail(errFlush) }

func TestDeviceFailureWhileStoppingIsReturned(t *testing.T) {
	e := newEngine(t, engine.Config{Device: &leaky{Device: engine.NewCPU(0)}})
	if err := e.Run(context.Background(), submitAll(graph.Task{Kernel: nothing})); !errors.Is(err, errFlush) {
		t.Errorf("got %v", err)
	}
}

func TestDeviceFailureWithoutACauseEndsTheRun(t *testing.T) {
	e := newEngine(t, engine.Config{Device: mute{engine.NewCPU(0)}})
	err := e.Run(context.Background(), submitAll(graph.Task{Kernel: nothing}))
	if err == nil || !strings.Contains(err.Error(), "the device failed") {
		t.Errorf("got %v", err)
	}
}
