package engine

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/qwen3"
	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/splitmix"
	"github.com/lockstep/lockstep/internal/search/strategy"
	"github.com/lockstep/lockstep/internal/suite"
)

func example(seed uint64, params suite.Params) *Input {
	return generateWith(&dice{draw: func() uint64 { return 0 }, state: splitmix.Mix(seed)}, params)
}

func holds(t *testing.T, input *Input) {
	t.Helper()
	if err := input.Validate(); err != nil {
		t.Fatal(err)
	}
	var runner seamrun.Runner
	defer runner.Close()
	for _, result := range []search.Result{runner.RunInput(input, strategy.NewPortfolio(1).Next()), seamrun.RunReal(t.Context(), 1, input.Run)} {
		if result.Verdict != search.Held {
			t.Fatalf("%v: %s %#v %s", input, result.Verdict, result.Violation, result.Reason)
		}
	}
}

// layered returns a graph in which each task follows up to three of the twenty before it.
func layered(tasks int) *suite.Graph {
	graph, random := &suite.Graph{Name: "layered"}, &dice{draw: func() uint64 { return 0 }}
	for to := range tasks {
		graph.Tasks = append(graph.Tasks, fmt.Sprint("t", to))
		for _, from := range []int{to - 1 - random.below(6), to - 7 - random.below(6), to - 13 - random.below(8)} {
			if from >= 0 {
				graph.Edges = append(graph.Edges, [2]int32{int32(from), int32(to)})
			}
		}
	}
	return graph
}

func TestAGivenGraphKeepsExactlyItsEdges(t *testing.T) {
	graph := layered(30)
	for seed := range uint64(12) {
		input := example(seed, suite.Params{Graph: graph, Clusters: 3, Schedulers: 2})
		if input.Clusters != 3 || input.Schedulers != 2 {
			t.Fatalf("asked for 3 clusters and 2 schedulers, got %v", input)
		}
		holds(t, input)
		drawing := input.Drawing()
		launches := len(drawing.Tasks) - len(graph.Tasks)
		var edges [][2]int32
		for _, edge := range drawing.Edges {
			edges = append(edges, [2]int32{int32(edge[0] - launches), int32(edge[1] - launches)})
		}
		if len(edges) != len(graph.Edges) || slices.ContainsFunc(graph.Edges, func(e [2]int32) bool { return !slices.Contains(edges, e) }) {
			t.Fatalf("%v: got the edges %v, want %v", input, edges, graph.Edges)
		}
	}
}

func TestTheDecodeStepHasThePublishedShape(t *testing.T) {
	input := example(1, suite.Params{Graph: &suite.Graph{Name: qwen3.Name}, Clusters: 36, Schedulers: 1})
	drawing := input.Drawing()
	if len(drawing.Tasks) != qwen3.OuterTasks+qwen3.LayerNodes || len(drawing.Edges) != qwen3.OuterEdges+qwen3.LayerEdges {
		t.Fatalf("got %d tasks and %d edges", len(drawing.Tasks), len(drawing.Edges))
	}
	if os.Getenv("LOCKSTEP_LONG") != "" {
		holds(t, input)
	}
}

func TestInputsSurviveJSONAndTheirSmallerForms(t *testing.T) {
	for seed := range uint64(60) {
		input := example(seed, suite.Params{})
		before, err := json.Marshal(input)
		if err != nil {
			t.Fatal(err)
		}
		for smaller := range input.Smaller() {
			if err := smaller.Validate(); err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
		}
		var decoded Input
		if err := json.Unmarshal(before, &decoded); err != nil || !reflect.DeepEqual(&decoded, input) {
			t.Fatalf("seed %d: the input changed (%v): %s", seed, err, before)
		}
	}
}

func TestRemovingATaskKeepsTheEdgesOverIt(t *testing.T) {
	input := &Input{Runs: []Run{{Operations: submitAll([]Task{{}, {}, {}, {After: []int{0, 1, 2}}})}}}
	if got := input.withoutOperation(0, 1).Runs[0].Operations[2].Task.After; !slices.Equal(got, []int{0, 1}) {
		t.Errorf("got the distances %v, want [0 1]", got)
	}
}

func TestValidateNamesTheField(t *testing.T) {
	const head = `{"clusters": 1, "schedulers": 1, `
	for text, want := range map[string]string{
		`{"clusters": 43, "schedulers": 1}`:                                  "too many clusters",
		head + `"runs": []}`:                                                 "number of runs",
		head + `"window_bits": 40}`:                                          "window_bits",
		head + `"buffers": [-1]}`:                                            "buffers[0]",
		head + `"graphs": [{"parameters": [{"access": "output"}]}]}`:         "graphs[0]: parameters[0]: access",
		head + `"runs": [{"operations": [{"task": {"after": [-1]}}]}]}`:      "runs[0]: operations[0]: after[0]",
		head + `"runs": [{"operations": [{"task": {}, "do": "wait"}]}]}`:     "more than one",
		head + `"runs": [{"operations": [{"task": {"shape": "hexagon"}}]}]}`: "hexagon",
		head + `"runs": [{"faults": [{"kind": "panic", "kernel": -1}]}]}`:    "faults[0]: kernel",
	} {
		var input Input
		err := json.Unmarshal([]byte(text), &input)
		if err == nil {
			err = input.Validate()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error that names %q", text, err, want)
		}
	}
}

// BenchmarkGivenGraph shows that a schedule's cost grows only in step with the graph.
func BenchmarkGivenGraph(b *testing.B) {
	for _, tasks := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(tasks), func(b *testing.B) {
			input := example(1, suite.Params{Graph: layered(tasks), Clusters: 24, Schedulers: 3})
			var runner seamrun.Runner
			defer runner.Close()
			b.ReportAllocs()
			for b.Loop() {
				if result := runner.RunInput(input, strategy.NewPortfolio(1).Next()); result.Verdict != search.Held {
					b.Fatalf("%#v", result.Violation)
				}
			}
		})
	}
}

func TestARememberedModelChangesNoRun(t *testing.T) {
	var executor seamrun.Executor
	defer executor.Close()
	var runner seamrun.Runner
	defer runner.Close()
	for seed := range uint64(80) {
		input, portfolio := example(seed, suite.Params{}), strategy.NewPortfolio(seed)
		var results []search.Result
		executor.Repeat(t.Context(), input, portfolio.Next(), func(result *search.Result) search.Strategy {
			results = append(results, search.Result{Verdict: result.Verdict, Steps: result.Steps, Schedule: slices.Clone(result.Schedule)})
			if len(results) == 3 {
				return nil
			}
			return portfolio.Next()
		})
		for _, remembered := range results {
			fresh := runner.RunInput(input, &search.Replay{Schedule: remembered.Schedule})
			if remembered.Verdict != search.Held || fresh.Verdict != search.Held || fresh.Steps != remembered.Steps {
				t.Fatalf("%v: %s in %d steps, and afresh %s in %d", input, remembered.Verdict, remembered.Steps, fresh.Verdict, fresh.Steps)
			}
		}
	}
}

func TestRepeatsAreOperations(t *testing.T) {
	writer := &Task{Shape: AIC, Arguments: []Argument{{Access: Write, Length: 1}}}
	input := &Input{Clusters: 1, Schedulers: 1, Buffers: []int{1}, Runs: []Run{{Operations: []Operation{{Task: writer, Repeats: 4}}}}}
	holds(t, input)
	if drawing := input.Drawing(); input.Operations() != 5 || len(drawing.Edges) != 4 || !strings.Contains(input.String(), "5 tasks") {
		t.Errorf("%v has %d operations and the edges %v", input, input.Operations(), drawing.Edges)
	}
}

func TestPollingEveryCoreIsNoBusyWait(t *testing.T) {
	var runner seamrun.Runner
	defer runner.Close()
	wide := Task{Shape: MIX, ExtraBlocks: 41, PauseMicros: 5, AllPause: true}
	input := &Input{
		Clusters: 42, Schedulers: 1, Workers: 1, InFlight: 1000, Spins: seamrun.FewSpins,
		Runs: []Run{{Operations: submitAll([]Task{wide})}},
	}
	portfolio := strategy.NewPortfolio(1)
	for range 8 {
		result := runner.RunInput(input, portfolio.Next())
		if result.Verdict != search.Held {
			t.Fatalf("%s: %s %s", result.Verdict, result.Violation.Message, result.Reason)
		}
		portfolio.Learn(&result)
	}
}
