package native

import (
	"fmt"
	"path"
	"strings"

	"github.com/lockstep/lockstep/internal/search"
)

// An ending is what the program has said of how its run ended.
type ending struct {
	over  bool
	steps int
	// status is as wait reports it, for a run that could not say more.
	status   int
	failure  *failure
	accesses []access // the two of a data race
}

type failure struct {
	kind   failureKind
	thread search.ThreadID
	number int // an exit status, or a signal
	text   string
	stack  []uint64
}

type access struct {
	thread        search.ThreadID
	address       uint64
	writes, frees bool
	stack         []uint64
}

// judge gives the verdict on a run that has ended.
func (r *run) judge(result *search.Result) {
	if r.failure == nil && r.status != 0 {
		r.failure = failureOf(r.status, r.state.Last.Thread)
	}
	switch {
	case r.tooLong:
		result.Verdict, result.Reason = search.Inconclusive, "one schedule had not ended after 10,000,000 decisions"
	case r.stopped():
		result.Verdict = search.Stopped
	case r.failure == nil:
		result.Verdict = search.Held
	case r.failure.kind == escaped:
		result.Verdict, result.Reason = search.Inconclusive, r.failure.text+r.at(", at ", r.failure.stack)
	case r.failure.kind == signalled && signalName(r.failure.number) == "SIGKILL":
		result.Verdict, result.Reason = search.Inconclusive, "it was killed, perhaps for lack of memory"
	default:
		result.Verdict, result.Violation = search.Violated, r.violation()
	}
}

func failureOf(status int, thread search.ThreadID) *failure {
	if signal := status & 0x7f; signal != 0 {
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
	// Whatever a test goes on to do after it has failed is likely to follow from that.
	if found := gtestFailure.FindStringSubmatch(r.printed(0, r.outputSize())); found != nil {
		place := path.Base(found[1])
		return violation("test", "failed at "+place, place+": "+lastLines(found[2], ""))
	}
	who, place := r.state.Label(r.failure.thread), r.at(" at ", r.failure.stack)
	switch r.failure.kind {
	case raced:
		return search.DataRace(r.describeRace())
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
	const enough = 4096
	size := r.outputSize()
	if size == 0 {
		return ""
	}
	return "\n" + lastLines(r.printed(max(size-enough, 0), size), search.LoggedPrefix)
}

func lastLines(text, prefix string) string {
	const most = 10
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	return prefix + strings.Join(lines[max(len(lines)-most, 0):], "\n"+prefix)
}

func (r *run) describeRace() string {
	var parts [2]string
	for index, each := range r.accesses[:2] {
		verb := "reads"
		if each.frees {
			verb = "frees"
		} else if each.writes {
			verb = "writes"
		}
		noun := "it"
		if index == 0 {
			noun = r.symbols.nameOr(each.address, "memory")
		}
		parts[index] = r.state.Label(each.thread) + " " + verb + " " + noun + r.at(" at ", each.stack)
	}
	return parts[0] + ", and " + parts[1] + ", with nothing to order the two"
}
