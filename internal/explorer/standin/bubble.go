package standin

import (
	"time"
	"unsafe"

	"github.com/lockstep/lockstep/internal/explorer/hook"
)

// A bubble is the goroutines of one synctest.Test. They share the run's virtual
// time, but read it exactly, and from synctest's own epoch.
type bubble struct {
	began time.Duration
	live  int // the explorer's goroutine owns it
}

var bubbleEpoch = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC).Local()

// currentBubble is the calling thread's, or nil.
func currentBubble() *bubble {
	thread := Self()
	if !Peek(&current.hasBubbles) {
		return nil
	}
	return Observe(func() *bubble { return current.bubbles[thread] })
}

// InBubble puts the goroutines that start starts in a new bubble, and then
// waits for all of them and their descendants to end.
func InBubble(start func()) {
	thread := Self()
	AllowLongWaits()
	b := &bubble{began: thread.Now()}
	thread.Do(func() { current.hasBubbles, current.bubbles[thread] = true, b })
	start()
	thread.Await(hook.Wait{
		Kind: hook.Receive, Name: "the goroutines left in its synctest bubble", Timeout: hook.Forever,
		Ready: func() bool { return b.live == 0 }, Effect: func() { delete(current.bubbles, thread) },
	})
	hook.Acquire(unsafe.Pointer(b))
}

// AwaitBubble is synctest.Wait.
func AwaitBubble() {
	b := currentBubble()
	if b == nil {
		panic("goroutine is not in a bubble")
	}
	Self().Await(hook.Wait{
		Kind: hook.Receive, Timeout: hook.Forever, Idle: true,
		Describe: func() string { return "finds every other goroutine blocked" },
	})
	Self().Do(func() { hook.Release(unsafe.Pointer(b)) })
	hook.Acquire(unsafe.Pointer(b))
}

// goroutine counts a goroutine from now on, and returns what its thread runs.
func (b *bubble) goroutine(body func()) func() {
	countGoroutines(1)
	if b != nil {
		Self().Do(func() { b.live++ })
	}
	return func() {
		defer countGoroutines(-1)
		if b != nil {
			thread := Self()
			thread.Do(func() { current.bubbles[thread] = b })
			defer b.leave(thread)
		}
		body()
	}
}

func (b *bubble) leave(thread hook.Thread) {
	hook.Release(unsafe.Pointer(b))
	thread.Do(func() { b.live-- })
}

// Later prepares f to run on a thread that becomes one of the program's
// goroutines only when it calls the result, as a timer's does.
func Later(f func()) func() {
	b := currentBubble()
	return func() { b.goroutine(f)() }
}

// timeAt is what the bubble's clock reads, or for nil the program's.
func (b *bubble) timeAt(now time.Duration) time.Time {
	if b != nil {
		return bubbleEpoch.Add(now - Peek(&b.began))
	}
	return epoch.Add(now).Add(time.Duration(Peek(&current.readings)))
}
