package tracker

import (
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search/strategy"
	model "github.com/lockstep/lockstep/model/tracker"
)

// broken is a tracker that lies about one thing.
type broken struct {
	*masks
	lie string
}

// narrow drops the numbers above 63 if this is the thing to lie about.
func (b broken) narrow(thing string, numbers []int) []int {
	return slices.DeleteFunc(numbers, func(number int) bool { return b.lie == thing && number > 63 })
}

func (b broken) coreIDs() []int { return b.narrow("ids", b.masks.coreIDs()) }

func (b broken) occupied() []int { return b.narrow("occupied", b.masks.occupied()) }

func (b broken) takes(shape Shape, candidate int) []int {
	return b.narrow("takes", b.masks.takes(shape, candidate))
}

func (b broken) query() answers {
	got := b.masks.query()
	got.running = b.narrow("running", got.running)
	got.idle[2], got.pending[2] = b.narrow("idle", got.idle[2]), b.narrow("pending", got.pending[2])
	return got
}

func (b broken) shares(clusters, schedulers int, barrierFree bool) [][]int {
	shares := b.masks.shares(clusters, schedulers, barrierFree)
	if barrierFree {
		shares[0] = b.narrow("shares", shares[0])
	}
	return shares
}

func (b broken) observe(bit int, token uint64, fin bool) ([]uint64, error) {
	completed, err := b.masks.observe(bit, token, fin)
	if b.lie == "completions" {
		return nil, err
	}
	return completed, err
}

func (b broken) classify(cluster int, shape Shape) (model.Class, error) {
	if b.lie == "class" {
		return model.RunNow, nil
	}
	return b.masks.classify(cluster, shape)
}

func (b broken) dispatch(bit int, token uint64) error {
	switch {
	case b.lie == "token":
		token++
	case b.lie == "refuses":
		return model.ErrOccupied
	case b.lie == "accepts" && bit < 0:
		return nil
	case b.lie == "panics" && bit < 0:
		panic("index out of range")
	case b.lie == "neighbour" && bit < 0:
		_ = b.masks.dispatch(0, 0)
	}
	return b.masks.dispatch(bit, token)
}

func TestEachOracleFails(t *testing.T) {
	const mix = "aic+aiv0+aiv1"
	in := &Input{Assignment: Assignment{Clusters: 22, Schedulers: 1}, Steps: []Operation{
		{Kind: Place, Shape: mix, Index: 21},
		{Kind: Classify, Shape: mix, Index: 21},
		{Kind: Status, Index: 64, Token: 1},
		{Kind: Status, Index: 64, Token: 1, Fin: true},
		{Kind: Dispatch, Index: -1},
	}}
	var runner seamrun.Runner
	defer runner.Close()
	for lie, want := range map[string]string{
		"ids":         "model: core ids: the core ids differ from the model's; missing [64 65]",
		"shares":      "model: paths disagree",
		"idle":        "model: core masks: the idle candidates for aiv0 differ from the model's; missing [64 65]",
		"pending":     "model: core masks: the pending candidates",
		"running":     "model: core masks: the running bits",
		"occupied":    "model: core masks: the occupied bits",
		"neighbour":   "model: core masks: the running bits differ from the model's; extra [0]",
		"takes":       "model: placement",
		"class":       "model: cluster class",
		"completions": "model: completions",
		"token":       "model: token",
		"refuses":     "model: valid call refused",
		"accepts":     "bounds: accepted: index out of range",
		"panics":      "bounds: not refused by name: index out of range",
	} {
		result := runner.Run(seamrun.ConfigFor(in), strategy.NewRandom(1), func(env *seamrun.Env) {
			in.run(env, runtimeLimits, broken{&masks{env: env}, lie})
		})
		if got := result.Violation.String() + ": " + result.Violation.Message; !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q, want %q", lie, got, want)
		}
	}
}

func TestBadOperationsAreRefusedByName(t *testing.T) {
	for want, step := range map[string]Operation{
		`kind "run"`:    {Kind: "run"},
		`shape "gpu"`:   {Kind: Place, Shape: "gpu"},
		"index -1":      {Kind: Report, Index: -1},
		"-1 repeats":    {Kind: Report, Repeats: -1},
		"no assignment": {Kind: Assign},
	} {
		if err := (&Input{Steps: []Operation{step}}).Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
