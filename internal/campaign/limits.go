package campaign

import (
	"regexp"
	"strconv"
	"time"

	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/hook"
)

// A limit is a way in which the machine, as well as a bug, can end a case. Its text completes "the case ...".
type limit string

const (
	noLimit     limit = ""
	memoryLimit limit = "ran out of memory"
	systemLimit limit = "was refused a thread or a file by the system"
	timeLimit   limit = "ran out of time"
	killed      limit = "was killed from outside, as the kernel does when memory is short"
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

// limitIn finds the limit that a dead worker's last words, or a failure's cause, tell of.
func limitIn(text string) limit {
	found, first := noLimit, len(text)
	for _, each := range []struct {
		limit limit
		line  *regexp.Regexp
	}{{memoryLimit, memoryLine}, {systemLimit, systemLine}, {killed, killedLine}, {noLimit, crashLine}} {
		if match := each.line.FindStringIndex(text); match != nil && match[0] < first {
			found, first = each.limit, match[0]
		}
	}
	return found
}

// limit says which limit could have caused the failure.
func (f Failure) limit() limit {
	switch {
	case f.Cause == silenceCause || realWatchdogMessage.MatchString(f.Message):
		return timeLimit
	case f.Invariant != crashInvariant:
		return noLimit
	case limitIn(f.Cause) != noLimit:
		return limitIn(f.Cause)
	}
	return limitIn(f.Message)
}

// mayBeTheMachine is true of the failures that the first release saved without asking whether the machine was at fault.
func (f Failure) mayBeTheMachine() bool { return !f.Confirmed && f.limit() != noLimit }

// The explorer's two watchdogs go by the clock. These match what they say.
var (
	realWatchdogMessage = regexp.MustCompile(`^no progress for \S+ on real goroutines`)
	stepWatchdogMessage = regexp.MustCompile(`it took no step for `)
)

// refusedBlock matches the size of an allocation that failed, in the Go runtime's message or else in its stack.
var refusedBlock = regexp.MustCompile(
	`cannot allocate (\d+)-byte block \((\d+) in use\)|VirtualAlloc of (\d+) bytes` +
		`|runtime\.sysMapOS\(\w+\??, (\w+)[,)]`)

// memoryWanted is how much the worker held and asked for when it died.
func (d *death) memoryWanted() uint64 {
	var wanted uint64
	for _, number := range refusedBlock.FindStringSubmatch(d.stderr) {
		if size, err := strconv.ParseUint(number, 0, 63); err == nil {
			wanted += size
		}
	}
	return max(wanted, d.used.Memory)
}

// memoryCeiling is where a worker is stopped, so that a case that allocates without end does not take the machine.
const memoryCeiling = 2 << 30

// healthyUsage is several times what any healthy case of a lane has been measured to take.
// A case that passes it is at fault, whatever the machine.
func healthyUsage(each lane) usage {
	most := usage{CPU: 5 * time.Second, Blocked: 3 * time.Second, Memory: 96 << 20}
	if each.Large {
		most.CPU = time.Minute
		most.Memory = 768 << 20
	}
	if each.Real { // Real goroutines sleep, and spin while they wait for each other.
		most.CPU = max(most.CPU, 10*time.Second)
		most.Blocked = min(most.CPU, 30*time.Second)
	}
	if hook.RaceEnabled {
		most.CPU *= 10
	}
	return most
}

// outlasts reports whether a case has computed, or been blocked, for longer than allowed.
func (u usage) outlasts(allowed usage) bool {
	return u.CPU >= allowed.CPU || u.Blocked >= allowed.Blocked
}

// A case that gave no verdict has this invariant in place of a broken one, and one of these causes.
// Each cause has its own case file, so that clearing one kind of doubt cannot clear another.
const (
	unknownInvariant = "unknown"
	noVerdictCause   = "no verdict"
	machineCause     = "limit of the machine"
	oneOffCause      = "did not recur"
)

// unsettled takes the place of a violation in a case that gave no verdict.
func unsettled(cause, reason string) explorer.Violation {
	return explorer.Violation{Invariant: unknownInvariant, Cause: cause, Message: reason}
}
