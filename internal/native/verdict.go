package native

import (
	"fmt"
	"strings"

	"github.com/lockstep/lockstep/internal/search"
)

// An ending is what the program has said of how its run ended.
type ending struct {
	over  bool
	steps int
	// announced says that the run called exit, or ended by lockstep's hand.
	announced bool
	// unpicked is how many of the last steps the program took by itself.
	unpicked int
	ranAhead bool
	// status is as wait reports it, for a run that could not say more.
	status   int
	failure  *failure
	accesses []access // the two of a data race
}

type failure struct {
	kind   failureKind
	thread search.ThreadID
	number int // an exit status, a signal, or for a race whether assembly has used a lock prefix
	text   string
	stack  []uint64
}

// judge gives the verdict on a run that has ended.
func (r *run) judge(result *search.Result) {
	if r.failure == nil && r.status != 0 {
		r.failure = failureOf(r.status, r.state.Last.Thread)
	}
	doubt := r.doubt()
	switch {
	case r.stopped():
		result.Verdict = search.Stopped
		return
	case r.failure == nil && doubt == "":
		result.Verdict = search.Held
		return
	}
	// Whatever a test goes on to do after it has failed is likely to follow from that.
	reported, failed := gtestFailure(r.printed(0, r.outputSize()))
	switch {
	case failed:
		result.Verdict, result.Violation = search.Violated, reported
	case doubt != "":
		result.Verdict, result.Reason = search.Inconclusive, doubt
	default:
		result.Verdict, result.Violation = search.Violated, r.violation()
	}
}

// doubt says why the run has no verdict, or is empty.
func (r *run) doubt() string {
	switch {
	case !r.announced && r.status&signalBits == 0:
		return "it ends without calling exit, as it does if it replaces itself by another program"
	case r.failure == nil:
		return ""
	case r.failure.kind == escaped:
		return r.failure.text + r.at(", at ", r.failure.stack)
	case r.failure.kind == signalled && signalName(r.failure.number) == "SIGKILL":
		return "it was killed, perhaps for lack of memory"
	case r.failure.kind == raced:
		return r.doubtOfRace()
	}
	return ""
}

// signalBits are those of a status that give the signal which ended a process.
const signalBits = 0x7f

func failureOf(status int, thread search.ThreadID) *failure {
	if signal := status & signalBits; signal != 0 {
		return &failure{kind: signalled, thread: thread, number: signal}
	}
	return &failure{kind: exited, thread: thread, number: status >> 8}
}

// at gives the place of a stack in the user's source after a prefix, or nothing.
func (r *run) at(prefix string, stack []uint64) string {
	if frames := r.symbols.frames(stack); len(frames) > 0 {
		return prefix + frames[0].String()
	}
	return ""
}

func (r *run) violation() search.Violation {
	who, place := r.state.Label(r.failure.thread), r.at(" at ", r.failure.stack)
	switch r.failure.kind {
	case raced:
		return search.DataRace(r.describeRace() + ", with nothing to order the two")
	case usedAfterFree:
		return violation("crash", "use after free"+place, r.describeRace())
	case deadlocked:
		return violation("live", "deadlock", "no thread can run")
	case spun:
		return violation("live", "endless spinning", "threads poll for a change that none of them makes")
	case lostWakeUp:
		return violation("live", "lost wake-up", who+" begins to wait"+place+
			" just after a change that it had not seen was notified, and only its timeout would wake it")
	case exited:
		cause := fmt.Sprint("exit status ", r.failure.number, place)
		return violation("test", cause, who+" ends the program with "+cause+r.lastWords())
	default:
	}
	name, words := signalName(r.failure.number), r.lastWords()
	if name == "SIGABRT" && strings.Contains(words, "Assertion") {
		return violation("test", "assertion failed"+place, who+" fails an assertion"+place+words)
	}
	return violation("crash", name+place, who+" is ended by "+name+place+words)
}

func violation(invariant, cause, message string) search.Violation {
	return search.Violation{Invariant: invariant, Cause: cause, Message: message}
}

// lastWords returns the end of the run's output, to follow a line of a message.
func (r *run) lastWords() string {
	const most, prefix = 10, "\n" + search.LoggedPrefix
	last := strings.TrimRight(withoutGtestBanner(r.lastPrinted()), "\n")
	if last == "" {
		return ""
	}
	lines := strings.Split(last, "\n")
	return prefix + strings.Join(lines[max(len(lines)-most, 0):], prefix)
}
