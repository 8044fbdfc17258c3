//go:build unix

package properties_test

import (
	"encoding/json"
	"fmt"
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
		held      = ": "
		twoBlocks = `{"blocks": 2, "window": 1, "operations": [{"kind": "allocate", "size": 40}, {"kind": "allocate", "size": 40}]}`
		tooLarge  = `{"blocks": 1, "window": 1, "operations": [{"kind": "allocate", "size": 65}]}`
		twoPushes = `{"capacity": 1, "sequence": [{"kind": "try_push"}, {"kind": "try_push"}]}`
		clusters  = `{"clusters": 22, "schedulers": 1}`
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
	} {
		command := fmt.Sprintf(`set -- %s; read hello; echo ready 1 timeout_ms=60000 %s
			while read request; do echo "${1:-ok}"; [ $# = 0 ] || shift; done`, test.replies, test.settings)
		opened, err := properties.ForSubject(test.suite, command, suite.Params{})
		if err != nil {
			t.Fatal(err)
		}
		input := opened.New()
		if err := json.Unmarshal([]byte(test.input), input); err != nil {
			t.Fatal(err)
		}
		var runner seamrun.Runner
		result := runner.RunInput(opened.Bind(input), strategy.NewRandom(1))
		runner.Close()
		if result.Violation.String() != test.want || result.Verdict == search.Inconclusive {
			t.Errorf("%s answering %s: got %q %s%s, want %q", test.suite, test.replies, result.Violation, result.Violation.Message, result.Reason, test.want)
		}
	}
}
