//go:build unix

package properties_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/strategy"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/properties"
)

// TestSubjectsAreJudgedOnTheContract plays fixed replies to fixed cases, so each
// rule is shown failing, and each freedom that the manual grants is shown holding.
func TestSubjectsAreJudgedOnTheContract(t *testing.T) {
	const (
		held       = ": "
		twoBlocks  = `{"blocks": 2, "window": 1, "operations": [{"kind": "allocate", "size": 40}, {"kind": "allocate", "size": 40}]}`
		tooLarge   = `{"blocks": 1, "window": 1, "operations": [{"kind": "allocate", "size": 65}]}`
		twoPushes  = `{"capacity": 1, "sequence": [{"kind": "try_push"}, {"kind": "try_push"}]}`
		clusters   = `{"clusters": 22, "schedulers": 1}`
		pushesPop  = `{"capacity": 1, "sequence": [{"kind": "try_push_batch", "items": 2}, {"kind": "try_pop"}]}`
		onePop     = `{"capacity": 1, "sequence": [{"kind": "try_pop"}]}`
		closedFull = `{"capacity": 1, "sequence": [{"kind": "try_push"}, {"kind": "close"}, {"kind": "try_push"}]}`
		refuses    = "$(yes ok | head -n 16) refused"
	)
	for _, test := range []struct{ suite, input, settings, replies, want string }{
		{"heap", twoBlocks, "", "'ok 120' 'ok 88' 'ok 3' ok ok 'ok 8'", held},
		{"heap", twoBlocks, "", "'ok 128' 'ok 0' full ok 'ok 0'", held},
		{"heap", twoBlocks, "", "'ok 128' 'ok 0' 'ok 39'", "no-overlap: blocks overlap"},
		{"heap", twoBlocks, "", "'ok 128' 'ok 89'", "no-overlap: out of bounds"},
		{"heap", twoBlocks, "alignment=16", "'ok 128' 'ok 8'", "no-overlap: misaligned"},
		{"heap", twoBlocks, "", "'ok 128' 'ok 0' refused", "model: false exhaustion"},
		{"heap", twoBlocks, "", "'ok 128' 'ok 0' 'ok 64' ok ok full", "live: empty heap is full"},
		{"heap", twoBlocks, "", "'ok 129'", "bounds: largest request"},
		{"heap", tooLarge, "", "'ok 64' full", "bounds: bad size accepted"},
		{"handoff", twoPushes, "", "'ok 1' ok full 'ok 1' empty", held},
		{"handoff", twoPushes, "", "'ok 2' ok ok 'ok 1' 'ok 2' empty", held},
		{"handoff", twoPushes, "", "'ok 1' ok ok", "model: outcome"},
		{"handoff", twoPushes, "", "'ok 2' ok ok 'ok 1' 'ok 2' 'ok 1'", "model: outcome"},
		{"handoff", twoPushes, "", "'ok 2' ok ok 'ok 2' 'ok 1' empty", "fifo: wrong item"},
		{"handoff", twoPushes, "", "'ok 0'", "bounds: capacity"},
		{"tracker", clusters, "capacity=21", "$(yes ok | head -n 16) refused", held},
		{"tracker", clusters, "capacity=21", "", "bounds: accepted: too many clusters for one scheduler"},
		{"tracker", clusters, "", "$(yes ok | head -n 16) refused", "model: valid call refused"},
		{"tracker", clusters, "clusters=21", refuses, held},
		{"tracker", clusters, "clusters=21", "", "model: core ids"},
		{"tracker", clusters, "clusters=22", refuses, "model: valid call refused"},
		{"tracker", clusters, "clusters=22 capacity=21", refuses, "bounds: tracker too small for the device"},
		{"tracker", clusters, "clusters=22 capacity=21", "", "bounds: tracker too small for the device"},
		{"tracker", clusters, "clusters=22 capacity=21 min_schedulers=2", refuses, held},
		{"tracker", clusters, "clusters=2 capacity=21", "", "bounds: accepted: too many clusters for one scheduler"},
		{"tracker", clusters, "min_schedulers=2", refuses, held},
		{"handoff", twoPushes, "push_waits=1", "'ok 1' ok hang", held},
		{"handoff", twoPushes, "push_waits=1", "'ok 1' ok 'exit 2'", held},
		{"handoff", pushesPop, "push_waits=1", "'ok 1' ok 'ok 1' empty", held},
		{"handoff", pushesPop, "push_waits=1", "'ok 1' ok empty", "model: outcome"},
		{"handoff", pushesPop, "push_waits=1", "'ok 1' ok 'ok 2'", "fifo: wrong item"},
		{"handoff", twoPushes, "push_waits=1", "'ok 1' ok ok", "model: outcome"},
		{"handoff", twoPushes, "push_waits=1", "'ok 1' ok full empty", "model: outcome"},
		{"handoff", twoPushes, "push_waits=1", "'ok 1' ok full 'ok 1' empty", held},
		{"handoff", twoPushes, "push_waits=1", "'ok 1' ok 'exit 139'", "crash: subject ends"},
		{"handoff", twoPushes, "push_waits=1", "'ok 1' ok 'exit $(echo a.cpp:3:9: runtime error: shift >&2)'", "crash: sanitizer report"},
		{"handoff", closedFull, "push_waits=1 close=1", "'ok 1' ok ok full", "model: outcome"},
		{"handoff", onePop, "pop_waits=1", "'ok 1' hang", held},
		{"handoff", onePop, "pop_waits=1", "'ok 1' 'ok 0'", "model: outcome"},
	} {
		result := playReplies(t, test.suite, test.input, "timeout_ms=60000 "+test.settings, test.replies)
		if result.Violation.String() != test.want || result.Verdict == search.Inconclusive {
			t.Errorf("%s answering %s: got %q %s%s, want %q", test.suite, test.replies, result.Violation, result.Violation.Message, result.Reason, test.want)
		}
	}
}

// playReplies runs a subject that gives the replies in order, and then "ok". The
// reply "hang" is silence, and "exit N" is run instead.
func playReplies(t *testing.T, name, text, settings, replies string) search.Result {
	t.Helper()
	command := fmt.Sprintf(`set -- %s; read hello; echo ready 1 %s
		while read request; do
			case $1 in hang) sleep 600;; exit*) eval "$1";; esac
			echo "${1:-ok}"; [ $# = 0 ] || shift
		done`, replies, settings)
	opened, err := properties.ForSubject(name, command, suite.Params{})
	if err != nil {
		t.Fatal(err)
	}
	input := opened.New()
	if err := json.Unmarshal([]byte(text), input); err != nil {
		t.Fatal(err)
	}
	executor := seamrun.Executor{Bind: opened.Bind}
	defer executor.Close()
	if strings.Contains(replies, "hang") {
		return executor.Run(t.Context(), input, strategy.NewRandom(1))
	}
	// A traced run gives a request that should wait the whole timeout, so a busy machine cannot hide its reply.
	return executor.Trace(t.Context(), input, strategy.NewRandom(1))
}

func TestFailuresNameTheSettingThatWouldExplainThem(t *testing.T) {
	const (
		oneBlock = `{"blocks": 1, "window": 1, "operations": [{"kind": "allocate", "size": 1}]}`
		pushes   = `{"capacity": 1, "sequence": [{"kind": "try_push_batch", "items": 2}]}`
		refuses  = "$(yes ok | head -n 16) refused"
	)
	for _, test := range []struct{ suite, input, settings, replies, want string }{
		{"heap", oneBlock, "timeout_ms=60000", "'exit 1'", "min_window=N"},
		{"heap", oneBlock, "timeout_ms=60000", "'ok 64' full", "min_window=N"},
		{"heap", oneBlock, "timeout_ms=60000", "'ok 64' refused", "min_window=N"},
		{"heap", oneBlock, "timeout_ms=60000", "'ok 64' 'ok 0' ok full", ""},
		{"handoff", pushes, "timeout_ms=500", "'ok 1' ok hang", "push_waits=1"},
		{"handoff", `{"capacity": 1}`, "timeout_ms=500", "'ok 1' hang", "pop_waits=1"},
		{"handoff", pushes, "timeout_ms=20", "'ok 2' ok hang", ""},
		{"tracker", `{"clusters": 25, "schedulers": 2}`, "timeout_ms=60000", refuses, "clusters=N"},
		{"tracker", `{"clusters": 1, "schedulers": 1}`, "timeout_ms=60000", refuses, "min_schedulers=N"},
		{"tracker", `{"clusters": 24, "schedulers": 2}`, "timeout_ms=60000 clusters=24", refuses, ""},
	} {
		result := playReplies(t, test.suite, test.input, test.settings, test.replies)
		_, advice, _ := strings.Cut(result.Violation.Message, ", declare ")
		if named, _, _ := strings.Cut(advice, " "); result.Verdict != search.Violated || named != test.want {
			t.Errorf("%s answering %s: got %s %q, want %q", test.suite, test.replies, result.Verdict, result.Violation.Message, test.want)
		}
	}
}
