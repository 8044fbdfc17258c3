// Package time stands in for the clock and the timers of the standard time.
package time

import (
	"time"

	"github.com/lockstep/lockstep/internal/gotest/standin"
	"github.com/lockstep/lockstep/internal/opcode"
)

// Now is time.Now.
func Now() time.Time { return standin.Now() }

// Since is time.Since.
func Since(t time.Time) time.Duration { return Now().Sub(t) }

// Until is time.Until.
func Until(t time.Time) time.Duration { return t.Sub(Now()) }

// Sleep is time.Sleep.
func Sleep(d time.Duration) {
	if d <= 0 {
		standin.Self().Step(opcode.Yield, nil, 0)
		return
	}
	standin.Sleep(d)
}

// Timer is time.Timer.
type Timer struct {
	C     <-chan time.Time
	timer *standin.Timer
}

// NewTimer is time.NewTimer.
func NewTimer(d time.Duration) *Timer {
	timer, c := standin.NewChannelTimer(d, 0)
	return &Timer{c, timer}
}

// After is time.After.
func After(d time.Duration) <-chan time.Time { return NewTimer(d).C }

// AfterFunc is time.AfterFunc.
func AfterFunc(d time.Duration, f func()) *Timer {
	t := &Timer{timer: standin.NewCallTimer("the timer", f)}
	t.Reset(d)
	return t
}

// Stop is time.Timer.Stop.
func (t *Timer) Stop() bool {
	if t.timer == nil {
		panic("time: Stop called on uninitialized Timer")
	}
	return t.timer.Stop()
}

// Reset is time.Timer.Reset.
func (t *Timer) Reset(d time.Duration) bool {
	if t.timer == nil {
		panic("time: Reset called on uninitialized Timer")
	}
	return t.timer.Reset(d, 0)
}

// Ticker is time.Ticker.
type Ticker struct {
	C     <-chan time.Time
	timer *standin.Timer
}

// NewTicker is time.NewTicker.
func NewTicker(d time.Duration) *Ticker {
	if d <= 0 {
		panic("non-positive interval for NewTicker")
	}
	timer, c := standin.NewChannelTimer(d, d)
	return &Ticker{c, timer}
}

// Tick is time.Tick.
func Tick(d time.Duration) <-chan time.Time {
	if d <= 0 {
		return nil
	}
	return NewTicker(d).C
}

// Stop is time.Ticker.Stop.
func (t *Ticker) Stop() {
	if t.timer != nil {
		t.timer.Stop()
	}
}

// Reset is time.Ticker.Reset.
func (t *Ticker) Reset(d time.Duration) {
	if d <= 0 {
		panic("non-positive interval for Ticker.Reset")
	}
	if t.timer == nil {
		panic("time: Reset called on uninitialized Ticker")
	}
	t.timer.Reset(d, d)
}
