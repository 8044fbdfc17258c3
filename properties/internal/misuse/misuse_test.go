package misuse

import (
	"strconv"
	"testing"

	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/strategy"
)

func TestRequireFailsUnlessAllAreRefusedByName(t *testing.T) {
	var runner explorer.Runner
	defer runner.Close()
	for _, test := range []struct {
		want     error
		settings []string
		verdict  explorer.Verdict
	}{
		{nil, []string{"x", ""}, explorer.Held},
		{strconv.ErrSyntax, []string{"x"}, explorer.Held},
		{nil, []string{"x", "1"}, explorer.Violated},
		{strconv.ErrRange, []string{"x"}, explorer.Violated},
	} {
		result := runner.Run(explorer.Config{}, strategy.NewRandom(1), func(env *explorer.Env) {
			Require(env, strconv.Atoi, test.want, test.settings...)
		})
		if result.Verdict != test.verdict {
			t.Errorf("%+v: got %v", test, result.Verdict)
		}
	}
}
