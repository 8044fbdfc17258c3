package signals

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/strategy"
	"github.com/lockstep/lockstep/runtime/graph"
	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/streams"
)

func inputOf(nodes []Node, steps ...Step) *Input {
	return &Input{Fences: 2, Graphs: []Graph{{nodes}}, Steps: steps}
}

// firstViolation samples schedules, and returns the zero Violation if all hold.
func firstViolation(in *Input, broken subject, schedules uint64) search.Violation {
	var runner seamrun.Runner
	defer runner.Close()
	for seed := range schedules {
		result := runner.Run(seamrun.ConfigFor(in), strategy.NewRandom(seed), func(env *seamrun.Env) { in.runOn(env, broken) })
		if result.Verdict != search.Held {
			return search.Violation{Invariant: result.Violation.Invariant, Cause: result.Violation.Cause, Message: result.Violation.Message + result.Reason}
		}
	}
	return search.Violation{}
}

func TestNamedShapesHoldOverTenUnsynchronizedLaunches(t *testing.T) {
	for _, shape := range namedShapes {
		for streams := 1; streams <= 2; streams++ {
			in := inputOf(shape.build(2), make([]Step, 10)...)
			for i := range in.Steps {
				in.Steps[i].Stream = i % streams
			}
			if violation := firstViolation(in, healthy, 2); violation != (search.Violation{}) {
				t.Errorf("%+v on %d streams: %v: %s", shape, streams, violation, violation.Message)
			}
		}
	}
}

// launchAs breaks a subject by changing its launches.
func launchAs(change func(*streams.Instance, *streams.Stream, []graph.Buffer, []uint64) error) func(*subject) {
	return func(s *subject) { s.launch = change }
}

// The order of kernel calls is judged in model/launch, and shown failing there.
func TestOraclesFail(t *testing.T) {
	launches := inputOf(paths2.build(1), Step{}, Step{})
	failing := inputOf(paths2.build(1), Step{Failure: &Failure{}})
	for _, test := range []struct {
		want   string
		input  *Input
		breaks func(*subject)
	}{
		{"once: not run", launches, launchAs(func(*streams.Instance, *streams.Stream, []graph.Buffer, []uint64) error { return nil })},
		{"once: ran twice", launches, launchAs(func(in *streams.Instance, s *streams.Stream, b []graph.Buffer, v []uint64) error {
			return errors.Join(in.Launch(s, b, v), in.Launch(s, b, v))
		})},
		{"generation: foreign scalars", launches, launchAs(func(in *streams.Instance, s *streams.Stream, b []graph.Buffer, _ []uint64) error {
			return in.Launch(s, b, []uint64{maxSteps})
		})},
		{"model: results", launches, launchAs(func(in *streams.Instance, s *streams.Stream, _ []graph.Buffer, v []uint64) error {
			return in.Launch(s, []graph.Buffer{graph.Wrap(make([]uint64, 4))}, v)
		})},
		{"model: wrongly refused", launches, launchAs(func(in *streams.Instance, s *streams.Stream, b []graph.Buffer, _ []uint64) error {
			return in.Launch(s, b, nil)
		})},
		{"bounds: not refused", inputOf(full2.build(1), Step{Do: Refuse}),
			launchAs(func(*streams.Instance, *streams.Stream, []graph.Buffer, []uint64) error { return nil })},
		{"bounds: fences exceeded", launches, func(s *subject) { s.pending = func(*streams.Instance) int { return 3 } }},
		{"quiet: fence not returned", launches, func(s *subject) { s.pending = func(*streams.Instance) int { return 1 } }},
		{"quiet", launches, func(s *subject) { s.close = s.synchronize }},
		{"live", launches, func(s *subject) { s.close = func(*streams.Stream) error { seam.NewParker("never").Park(); return nil } }},
		{"model: segments", launches, func(s *subject) {
			s.segments = func(in *streams.Instance) []streams.Segment { return in.Segments()[1:] }
		}},
		{"model: error lost", failing, func(s *subject) { s.close = func(s *streams.Stream) error { _ = s.Close(); return nil } }},
		{"model: wrong error", failing, func(s *subject) { s.close = func(*streams.Stream) error { return errKernel } }},
	} {
		broken := healthy
		test.breaks(&broken)
		if got := firstViolation(test.input, broken, 1); !strings.HasPrefix(got.String(), test.want) {
			t.Errorf("got %q (%s), want %q", got, got.Message, test.want)
		}
	}
}

func TestValidateNamesTheField(t *testing.T) {
	for field, in := range map[string]*Input{
		"queue_capacity":   {QueueCapacity: -1},
		"number of nodes":  inputOf(nil),
		"nodes[1]: a dist": inputOf([]Node{{}, {After: []int{0}}}),
		"steps[0]: stream": inputOf([]Node{{}}, Step{Stream: launchStreams}),
		"failure.node":     inputOf([]Node{{}}, Step{Failure: &Failure{Node: -1}}),
	} {
		if err := in.Validate(); err == nil || !strings.Contains(err.Error(), field) {
			t.Errorf("got %v, want mention of %q", err, field)
		}
	}
}

func TestRemovingANodeKeepsTheOtherEdges(t *testing.T) {
	got := inputOf(without(paths2.build(1), 1)).Drawing().Edges
	if want := [][2]int{{0, 1}, {1, 2}}; !slices.Equal(got, want) {
		t.Errorf("got edges %v, want %v", got, want)
	}
}
