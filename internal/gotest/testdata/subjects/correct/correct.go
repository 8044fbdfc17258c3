// Package correct has tests that pass both under go test and under lockstep.
package correct

import (
	_ "embed"
	"errors"
	"flag"
	"sync"
)

//go:embed greeting.txt
var source string

var (
	verbose                   = flag.Bool("chatty", false, "a flag of the package's own")
	second, third             = pair(first)
	first                     = 1
	_                         = note("variable")
	_             sync.Locker = (*guarded)(nil)
	errSentinel               = errors.New("sentinel")
	history       []string
	counts        = map[string]int{}
	once          sync.Once
)

type guarded struct {
	sync.Mutex
	count int
}

func pair(n int) (int, int) { return n + 1, n + 2 }

func note(event string) bool {
	history = append(history, event)
	return true
}

func init() { note("first init") }

func init() { note("second init") }
