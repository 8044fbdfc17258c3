package standin

import (
	"math"
	"time"
	"unsafe"

	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/opcode"
)

// epoch begins no year, day or minute, since programs treat those instants specially.
var epoch = time.Date(2030, time.May, 15, 10, 27, 23, 317_000_000, time.UTC).Local()

// lateness is added to each sleep and timer outside a bubble. Real ones are never
// exact, and correct tests count on more time having passed than they asked for.
const lateness = time.Microsecond

const (
	// readingsPerSpin readings of the clock count as one turn of a spin loop, so
	// that a loop which only watches the clock lets it move.
	readingsPerSpin = 16
	// readingsPerChange count as a change, since such a loop is no livelock.
	readingsPerChange = 64 * readingsPerSpin
)

// Now reads the virtual clock. Each reading adds a nanosecond, since correct
// programs count on time having passed between two.
func Now() time.Time {
	thread := Self()
	switch readings := countReading(); {
	case readings%readingsPerChange == 0:
		thread.Await(hook.Wait{Kind: opcode.Receive, Timeout: opcode.Forever, Describe: func() string { return "reads the clock" }})
	case readings%readingsPerSpin == 0:
		thread.Step(opcode.Yield, nil, 0)
	}
	return currentBubble().timeAt(thread.Now())
}

//go:norace
func countReading() int64 {
	current.readings++
	return current.readings
}

// Sleep is time.Sleep, for a positive d.
func Sleep(d time.Duration) {
	thread, b := Self(), currentBubble()
	if b != nil {
		thread.Do(func() { b.expect(after(thread.Now(), d)) })
	}
	wait := hook.Wait{Kind: opcode.Sleep, Timeout: b.delayed(d)}
	if current.tracing {
		wait.Describe = func() string { return "has slept for " + d.String() }
	}
	b.await(wait, false)
}

// delayed is how long a wait for d takes.
func (b *bubble) delayed(d time.Duration) time.Duration {
	if b != nil || d <= 0 {
		return d
	}
	return after(lateness, d)
}

// after adds without overflowing.
func after(now, d time.Duration) time.Duration { return now + min(max(d, 0), math.MaxInt64-now) }

// A Timer is an event on the virtual clock. It either feeds a channel, which
// looks at it when it is used, or has a thread waiting to call a function.
type Timer struct {
	channel *channel
	bubble  *bubble
	name    string
	call    func()

	// The explorer's goroutine owns these.
	armed        bool
	when, period time.Duration
	generation   int // tells the waiting thread from those of earlier settings
}

// NewChannelTimer returns a timer that sends the time on a channel after d, and
// then every period, if that is positive.
func NewChannelTimer(d, period time.Duration) (*Timer, <-chan time.Time) {
	thread, capacity := Self(), 0
	if current.BufferedTimers {
		capacity = 1
	}
	c := make(chan time.Time, capacity)
	t := &Timer{channel: adopt(c, "timer", 1), bubble: currentBubble()}
	hook.Release(unsafe.Pointer(t))
	thread.Do(func() {
		t.channel.timer = t
		t.arm(thread.Now(), t.bubble.delayed(d), period)
	})
	return t, c
}

// NewCallTimer returns a timer that is not yet set. It calls f on a thread of the given name.
func NewCallTimer(name string, f func()) *Timer {
	if current.tracing {
		name += place(" of ")
	}
	return &Timer{name: name, bubble: currentBubble(), call: Later(f)}
}

func (t *Timer) arm(now, d, period time.Duration) {
	t.armed, t.when, t.period = true, after(now, d), period
	t.bubble.expect(t.when)
}

// Disarm stops the timer as part of another step, on the explorer's goroutine.
func (t *Timer) Disarm() { t.armed = false }

// tick delivers what the channel's timer owes it by now. Like a real ticker, it
// drops the ticks that a slow receiver missed.
func (c *channel) tick(now time.Duration) {
	t := c.timer
	if t == nil || !t.armed || t.when > now {
		return
	}
	if len(c.buffer) == 0 {
		c.buffer = append(c.buffer, message{t.bubble.timeAt(t.when), unsafe.Pointer(t)})
	}
	if t.armed = t.period > 0; t.armed {
		t.arm(now, t.period-(now-t.when)%t.period, t.period)
	}
}

// Stop reports whether it kept the timer from firing.
func (t *Timer) Stop() bool { return t.change("stops a timer", func() {}) }

// Reset sets the timer anew, and reports whether it had yet to fire.
func (t *Timer) Reset(d, period time.Duration) bool {
	thread, generation := Self(), new(int)
	hook.Release(unsafe.Pointer(t))
	pending := t.change("sets a timer", func() {
		t.arm(thread.Now(), t.bubble.delayed(d), period)
		t.generation++
		*generation = t.generation
	})
	if t.call != nil {
		thread.Spawn(t.name, func() { t.await(Peek(generation)) })
	}
	return pending
}

func (t *Timer) change(description string, then func()) bool {
	thread, pending := Self(), new(bool)
	thread.Await(hook.Wait{
		Kind: opcode.Cancel, Address: unsafe.Pointer(t), Timeout: opcode.Forever,
		Describe: func() string { return description },
		Effect: func() {
			if t.channel != nil {
				t.channel.tick(thread.Now())
				if !current.BufferedTimers {
					// Since Go 1.23 a value that nobody has received is taken back.
					*pending, t.channel.buffer = len(t.channel.buffer) > 0, nil
				}
			}
			*pending, t.armed = *pending || t.armed, false
			then()
		},
	})
	return Peek(pending)
}

func (t *Timer) await(generation int) {
	thread, fired := Self(), new(bool)
	live := func() bool { return t.armed && t.generation == generation }
	t.bubble.await(hook.Wait{
		Kind: opcode.AwaitCancel, Address: unsafe.Pointer(t), Name: "its time", Timeout: opcode.Forever,
		Ready:    func() bool { return !live() || t.when <= thread.Now() },
		Deadline: func() time.Duration { return t.when },
		Try: func() bool {
			if *fired = live(); *fired {
				t.armed = false
			}
			return *fired
		},
		Describe: func() string {
			if *fired {
				return "fires"
			}
			return "has been stopped"
		},
	}, false)
	if Peek(fired) {
		t.call()
	}
}
