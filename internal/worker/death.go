package worker

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/frames"
	"github.com/lockstep/lockstep/internal/search"
)

// A Death is the end of a worker that crashed, or that was killed for taking too much time or memory.
type Death struct {
	// State is nil if the supervisor killed it.
	State *os.ProcessState
	// Timeout is the time on the clock that it outlasted, and Hung says that its usage shows a hang.
	Timeout time.Duration
	Hung    bool
	Used    Usage
	Stderr  string
}

// The invariant and the causes of the violations that a death can be.
const (
	CrashInvariant = "crash"
	SilenceCause   = "no answer"
	MemoryCause    = "fatal error: out of memory"
)

// Error says in one line how the process ended, and where.
func (d *Death) Error() string {
	text, _, _ := strings.Cut(d.Violation().Message, "\n")
	if d.State == nil || d.Stderr == "" {
		return text
	}
	lines := strings.Split(strings.TrimSpace(d.Stderr), "\n")
	if !reportLine.MatchString(lines[0]) {
		return text + ": " + lines[len(lines)-1]
	}
	text += ": " + cmp.Or(crashLine.FindString(d.Stderr), lines[0])
	for _, place := range frames.InDump(d.Stderr) {
		return text + ", at " + place
	}
	return text
}

var numbers = regexp.MustCompile(`0x[0-9a-f]+|[0-9]+`)

// Violation is what the death means if the case is to blame.
func (d *Death) Violation() search.Violation {
	if d.Limit() == TimeLimit {
		message := fmt.Sprintf("the case did not end: it computed for %v, and for %v every goroutine was blocked\n%s",
			d.Used.CPU.Round(time.Second), d.Used.Blocked.Round(time.Second), d.Stderr)
		return search.Violation{Invariant: "live", Cause: SilenceCause, Message: message}
	}
	if d.State == nil {
		message := fmt.Sprintf("the process grew past %d MiB\n%s", memoryCeiling>>20, d.Stderr)
		return search.Violation{Invariant: CrashInvariant, Cause: MemoryCause, Message: message}
	}
	message := fmt.Sprintf("the process ended with %v\n%s", d.State, d.Stderr)
	crash := search.Violation{Invariant: CrashInvariant, Cause: d.State.String(), Message: message}
	switch line := crashLine.FindString(d.Stderr); {
	case strings.HasPrefix(line, raceReport):
		return search.DataRace(message) // so that a build without the detector knows it cannot tell
	case line != "":
		crash.Cause = numbers.ReplaceAllString(strings.TrimSpace(line), "N")
	}
	return crash
}

// Limit says how the machine could be to blame.
func (d *Death) Limit() Limit {
	switch {
	case d.Timeout > 0 || d.Hung:
		return TimeLimit
	case d.State == nil:
		return MemoryLimit
	case !d.State.Exited() && !crashLine.MatchString(d.Stderr):
		return cmp.Or(LimitIn(d.Stderr), LimitIn(d.State.String()))
	}
	return LimitIn(d.Stderr)
}

// A Limit is a way in which the machine, as well as a bug, can end a case. Its text completes "the case ...".
type Limit string

// The limits.
const (
	NoLimit     Limit = ""
	MemoryLimit Limit = "ran out of memory"
	SystemLimit Limit = "was refused a thread or a file by the system"
	TimeLimit   Limit = "ran out of time"
	Killed      Limit = "was killed from outside, as the kernel does when memory is short"
)

// The first line of standard error that matches one of these, or crashLine, says why a worker died.
var (
	memoryLine = regexp.MustCompile(`(?m)^(` +
		`fatal error: .*(out of memory|cannot allocate|failed to (reserve|allocate))` +
		`|runtime/cgo: .*(out of memory|malloc failed)|.*ThreadSanitizer.*(failed to allocate|out of memory))`)
	systemLine = regexp.MustCompile(`(?m)^(runtime/cgo: pthread_create failed|runtime: failed to create new OS thread` +
		`|fatal error: (runtime\.)?newosproc|runtime: (epollcreate|eventfd|kqueue|pipe) failed` +
		`|fatal error: runtime: (netpollinit|eventfd) failed|panic: .*too many open files)`)
	// A process is sent these signals by others. It brings those of a crash, such as SIGSEGV, on itself.
	killedLine = regexp.MustCompile(`(?m)^(SIGQUIT: quit|signal: (killed|terminated|hangup|interrupt|quit|CPU time))`)
)

// LimitIn finds the limit that a dead worker's last words, or a failure's cause, tell of.
func LimitIn(text string) Limit {
	found, first := NoLimit, len(text)
	for _, each := range []struct {
		limit Limit
		line  *regexp.Regexp
	}{{MemoryLimit, memoryLine}, {SystemLimit, systemLine}, {Killed, killedLine}, {NoLimit, crashLine}} {
		if match := each.line.FindStringIndex(text); match != nil && match[0] < first {
			found, first = each.limit, match[0]
		}
	}
	return found
}

// refusedBlock matches the size of an allocation that failed, in the Go runtime's message or else in its stack.
var refusedBlock = regexp.MustCompile(
	`cannot allocate (\d+)-byte block \((\d+) in use\)|VirtualAlloc of (\d+) bytes` +
		`|runtime\.sysMapOS\(\w+\??, (\w+)[,)]`)

// MemoryWanted is how much the worker held and asked for when it died.
func (d *Death) MemoryWanted() uint64 {
	var wanted uint64
	for _, number := range refusedBlock.FindStringSubmatch(d.Stderr) {
		if size, err := strconv.ParseUint(number, 0, 63); err == nil {
			wanted += size
		}
	}
	return max(wanted, d.Used.Memory)
}
