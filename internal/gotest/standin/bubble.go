package standin

import (
	"time"
	"unsafe"

	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/opcode"
)

// A bubble is the goroutines of one synctest.Test. They share the run's virtual
// time, but read it exactly, and from synctest's own epoch.
type bubble struct {
	began time.Duration

	// The explorer's goroutine owns these.
	live      int
	excused   int           // goroutines in synctest.Wait, or waiting on a channel from outside
	horizon   time.Duration // no sleep or timer so far ends later
	mainEnded bool
	dead      bool
}

// A BubbleDeadlock is synctest.Test's panic when its goroutines are blocked for good.
type BubbleDeadlock string

func (d BubbleDeadlock) Error() string { return string(d) }

var bubbleEpoch = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC).Local()

// currentBubble is the calling thread's, or nil.
func currentBubble() *bubble {
	thread := Self()
	if !Peek(&current.hasBubbles) {
		return nil
	}
	return Observe(func() *bubble { return current.bubbles[thread] })
}

// BubbleThreads is how many threads InBubble starts.
const BubbleThreads = 2

// InBubble runs main in a new bubble, and waits for it and its descendants to end.
func InBubble(name string, main func()) {
	thread := Self()
	AllowLongWaits()
	b := &bubble{began: thread.Now()}
	thread.Do(func() { current.hasBubbles = true })
	thread.Spawn(name, b.goroutine(func() {
		defer func() { Self().Do(func() { b.mainEnded = true }) }()
		main()
	}))
	thread.Spawn("synctest", b.watch)
	thread.Await(hook.Wait{
		Kind: opcode.Receive, Name: "its synctest bubble", Timeout: opcode.Forever,
		Ready: func() bool { return b.live == 0 || b.dead },
	})
	b.join()
	switch {
	case !Peek(&b.dead):
	case Peek(&b.mainEnded):
		panic(BubbleDeadlock("deadlock: main bubble goroutine has exited but blocked goroutines remain"))
	default:
		panic(BubbleDeadlock("deadlock: all goroutines in bubble are blocked"))
	}
}

// watch declares the bubble dead once nothing can wake its goroutines. Its time
// stops when its main goroutine ends.
func (b *bubble) watch() {
	thread := Self()
	stalled := func() bool { return b.live > 0 && b.excused == 0 && (b.mainEnded || b.horizon <= thread.Now()) }
	describe := func() string { return "looks for a deadlock in its bubble" }
	for Peek(&b.live) > 0 && !Peek(&b.dead) {
		thread.Await(hook.Wait{
			Kind: opcode.Receive, Timeout: opcode.Forever, Name: "its bubble", Describe: describe,
			Ready: func() bool { return b.live == 0 || stalled() }, Deadline: func() time.Duration { return b.horizon },
		})
		if Peek(&b.live) > 0 {
			thread.Await(hook.Wait{
				Kind: opcode.Receive, Timeout: opcode.Forever, Name: "its bubble", Describe: describe,
				Idle: true, Effect: func() { b.dead = stalled() },
			})
		}
	}
}

// AwaitBubble is synctest.Wait.
func AwaitBubble() {
	b := currentBubble()
	if b == nil {
		panic("goroutine is not in a bubble")
	}
	b.await(hook.Wait{
		Kind: opcode.Receive, Timeout: opcode.Forever, Idle: true,
		Describe: func() string { return "finds every other goroutine blocked" },
	}, true)
	b.join()
}

// join orders the caller after all that the bubble's goroutines have done.
func (b *bubble) join() {
	Self().Do(func() { hook.Release(unsafe.Pointer(b)) })
	hook.Acquire(unsafe.Pointer(b))
}

// await is Await for a goroutine of b, which may be nil. An excused wait is no
// sign of a deadlock. In a dead bubble no wait ends, though the run's time goes on.
func (b *bubble) await(wait hook.Wait, excused bool) {
	thread := Self()
	if b == nil {
		thread.Await(wait)
		return
	}
	if excused {
		thread.Do(func() { b.excused++ })
		defer thread.Do(func() { b.excused-- })
	}
	for thread.Await(wait); Peek(&b.dead); {
		thread.Await(hook.Wait{Kind: opcode.Receive, Name: "a dead bubble", Timeout: opcode.Forever, Ready: func() bool { return false }})
	}
}

// expect notes, on the explorer's goroutine, that a sleep or a timer ends at when.
func (b *bubble) expect(when time.Duration) {
	if b != nil {
		b.horizon = max(b.horizon, when)
	}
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
			defer thread.Do(func() { b.live-- })
		}
		body()
	}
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
