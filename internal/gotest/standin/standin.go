// Package standin is what rewritten code calls in place of the language's go
// statement, channels, select and map iteration. Each subpackage stands in for
// the standard package of its name: the rewriter redirects every name that the
// subpackage exports, and leaves the others alone.
//
// The race detector must see only the orderings that Go promises. So state that
// threads share here belongs to the explorer's goroutine, and is reached through
// Observe or a hook.Wait, or else is touched only by uninstrumented functions.
package standin

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/seamrun"
)

// Settings fit the stand-ins to the program and to whatever drives it.
type Settings struct {
	// BufferedTimers gives timers the channels that they had before Go 1.23.
	BufferedTimers bool
	// Exit ends the program, as os.Exit does. It does not return.
	Exit func(code int, lastWords string)
	// GiveUp ends the run as inconclusive. It does not return.
	GiveUp func(reason string)
	// Abandon is GiveUp for a goroutine that is not a thread of the run.
	Abandon func(reason string)
}

// A world is the stand-ins' state during one run.
type world struct {
	Settings
	env     *seamrun.Env
	tracing bool

	// The explorer's goroutine owns these.
	channels   map[unsafe.Pointer]*channel
	identities map[unsafe.Pointer]int
	locals     map[reflect.Type]any
	bubbles    map[hook.Thread]*bubble
	hasBubbles bool

	// Only uninstrumented functions touch these.
	goroutines   int
	readings     int64
	inDependency bool
	distrusted   string
}

// current is the only world, because the program's own package variables allow
// only one run at a time.
var current *world

// Begin resets the stand-ins. The first thread of each run calls it.
func Begin(env *seamrun.Env, settings Settings) {
	current = &world{
		Settings: settings, env: env, tracing: env.Tracing(), goroutines: 1,
		channels: map[unsafe.Pointer]*channel{}, identities: map[unsafe.Pointer]int{},
		locals: map[reflect.Type]any{}, bubbles: map[hook.Thread]*bubble{},
	}
}

// Self returns the calling thread. It does not return to any other goroutine.
func Self() hook.Thread {
	thread := hook.Current()
	if thread == nil {
		abandon("a goroutine that the standard library started runs the program's code" + place(", at "))
	}
	return thread
}

//go:norace
func abandon(reason string) { current.Abandon(reason) }

// place names the program's innermost line after prefix, if it has one.
func place(prefix string) string {
	if frames := seamrun.Callers(); len(frames) > 0 {
		return prefix + frames[0].String()
	}
	return ""
}

// Observe runs f on the explorer's goroutine, without a scheduling step.
//
//go:norace
func Observe[T any](f func() T) T {
	var result T
	Self().Do(func() { result = f() })
	return result
}

// Peek reads what the explorer's goroutine wrote.
//
//go:norace
func Peek[T any](variable *T) T { return *variable }

// Local returns this run's only T, which begins as zero. It is for use inside Observe.
func Local[T any]() *T {
	local, known := current.locals[reflect.TypeFor[T]()].(*T)
	if !known {
		local = new(T)
		current.locals[reflect.TypeFor[T]()] = local
	}
	return local
}

// Go is the go statement.
func Go(name string, body func()) { Self().Go(name, currentBubble().goroutine(body)) }

// Spawn is Go for a caller that is about to wait for the new goroutine.
func Spawn(name string, body func()) { Self().Spawn(name, currentBubble().goroutine(body)) }

// Goroutines counts the program's goroutines that have not ended.
func Goroutines() int { return countGoroutines(0) }

//go:norace
func countGoroutines(delta int) int {
	current.goroutines += delta
	return current.goroutines
}

// AllowLongWaits is that of seamrun.Env.
func AllowLongWaits() { current.env.AllowLongWaits() }

// Exit is os.Exit, or log.Fatal with its message.
func Exit(code int, lastWords string) {
	Self()
	current.Exit(code, lastWords)
}

// Recovered passes on what recover returned, unless Go would have made it a
// fatal error. A pool that recovers from its tasks' panics must not hide that.
func Recovered(cause any) any {
	if cause == "sync: unlock of unlocked mutex" {
		Exit(2, fmt.Sprint("fatal error: ", cause))
	}
	return cause
}

// Zero clears a package variable before its package is initialized again.
func Zero[T any](variable *T) {
	var zero T
	*variable = zero
}
