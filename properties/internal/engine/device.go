package engine

import (
	"github.com/lockstep/lockstep/properties/internal/engine/judge"
	"github.com/lockstep/lockstep/runtime/engine"
)

// watchedDevice tells the judge of the EXITs that really arrive, and can fail a run.
type watchedDevice struct {
	engine.Device
	driver *driver
}

func (w watchedDevice) Start(host engine.Host) {
	w.driver.host = host
	w.Device.Start(host)
}

func (w watchedDevice) Exit(core int) {
	w.driver.current.tell(&judge.Event{Event: engine.Event{Kind: judge.DeviceExited, Core: core}})
	w.Device.Exit(core)
}

func (w watchedDevice) Stop() {
	w.Device.Stop()
	if t := w.driver.current; t.failAtStop {
		t.failDevice()
	}
}

func (t *trial) failDevice() {
	if t.host != nil {
		t.report(judge.Faulted, judge.ErrDevice)
		t.host.Fail(judge.ErrDevice)
	}
}
