package misuse

import (
	"strconv"
	"testing"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/strategy"
)

func TestRequireFailsUnlessAllAreRefusedByName(t *testing.T) {
	var runner seamrun.Runner
	defer runner.Close()
	for _, test := range []struct {
		want     error
		settings []string
		verdict  search.Verdict
	}{
		{nil, []string{"x", ""}, search.Held},
		{strconv.ErrSyntax, []string{"x"}, search.Held},
		{nil, []string{"x", "1"}, search.Violated},
		{strconv.ErrRange, []string{"x"}, search.Violated},
	} {
		result := runner.Run(seamrun.Config{}, strategy.NewRandom(1), func(env *seamrun.Env) {
			Require(env, strconv.Atoi, test.want, test.settings...)
		})
		if result.Verdict != test.verdict {
			t.Errorf("%+v: got %v", test, result.Verdict)
		}
	}
}
