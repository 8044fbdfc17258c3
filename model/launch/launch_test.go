package launch

import (
	"reflect"
	"slices"
	"testing"
)

func kernel(after ...int) Node { return Node{After: after, Reads: after, Blocks: 1} }

func TestPlan(t *testing.T) {
	// A lead of two nodes, five branches, and a tail that also waits for the lead.
	graph := Graph{kernel(), kernel(0), kernel(1), kernel(1), kernel(1), kernel(1), kernel(1), kernel(1, 2, 3, 4, 5, 6)}
	want := []Segment{
		{[]int{0, 1}, 0, 0},
		{[]int{2}, 1, 0}, {[]int{3}, 1, 1}, {[]int{4}, 1, 2}, {[]int{5}, 1, 3}, {[]int{6}, 1, 0},
		{[]int{7}, 2, 0},
	}
	if got := graph.Plan(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got, want := graph.CrossStreamWaits(want), []int{0, 0, 1, 1, 1, 0, 3}; !slices.Equal(got, want) {
		t.Errorf("got waits %v, want %v", got, want)
	}
}

type event func(*Judge) *Violation

func launchOf(graph, stream int) event {
	return func(j *Judge) *Violation { j.Launch(graph, stream, 0); return nil }
}

func start(launch, node int) event {
	return func(j *Judge) *Violation { return j.Start(Block{launch, node, 0}) }
}

func ending(end func(*Judge, Block), launch, node int) event {
	return func(j *Judge) *Violation {
		violation := j.Start(Block{launch, node, 0})
		end(j, Block{launch, node, 0})
		return violation
	}
}

func run(launch, node int) event  { return ending((*Judge).Finish, launch, node) }
func fail(launch, node int) event { return ending((*Judge).Fail, launch, node) }

func sees(launch, node int, cancelled bool) event {
	return func(j *Judge) *Violation { return j.Context(Block{launch, node, 0}, cancelled) }
}

var rest event = (*Judge).Rest

func wait(stream int, blamed *Block) event {
	return func(j *Judge) *Violation { return j.Synchronize(stream, blamed) }
}

const (
	single = iota
	pair
	throughDummy
	fiveRoots
	twoBlocks
)

var graphs = []Graph{
	single:       {kernel()},
	pair:         {kernel(), kernel()},
	throughDummy: {kernel(), {After: []int{0}}, {After: []int{1}, Blocks: 1}},
	fiveRoots:    {kernel(), kernel(), kernel(), kernel(), kernel()},
	twoBlocks:    {{Blocks: 2}},
}

// TestJudge gives histories whose last event, and no other, has the named verdict.
func TestJudge(t *testing.T) {
	for _, test := range []struct {
		want    string
		history []event
	}{
		{"", []event{launchOf(pair, 0), launchOf(pair, 1), run(0, 1), run(0, 0), run(1, 0), run(1, 1), wait(1, nil), wait(0, nil)}},
		{"", []event{launchOf(pair, 0), launchOf(single, 1), start(0, 0), run(1, 0), wait(1, nil)}},
		{"", []event{launchOf(pair, 0), launchOf(pair, 0), launchOf(pair, 1), fail(0, 0), run(2, 0), wait(0, &Block{})}},
		{"", []event{launchOf(single, 0), fail(0, 0), wait(0, &Block{}), launchOf(single, 0), run(1, 0), wait(0, nil)}},
		{"order: started early", []event{launchOf(throughDummy, 0), start(0, 0), start(0, 2)}},
		{"order: started early", []event{launchOf(throughDummy, 0), fail(0, 0), start(0, 2)}},
		{"fifo: segment overtook", []event{launchOf(fiveRoots, 0), run(0, 3), start(0, 4)}},
		{"fifo: launch overtook", []event{launchOf(pair, 0), launchOf(single, 0), run(0, 0), start(1, 0)}},
		{"generation: launches share signals", []event{launchOf(pair, 0), launchOf(pair, 1), run(0, 1), start(1, 1)}},
		{"generation: launches share signals", []event{launchOf(pair, 0), launchOf(pair, 1), fail(0, 0), run(1, 0), start(0, 1)}},
		{"once: ran twice", []event{launchOf(single, 0), run(0, 0), start(0, 0)}},
		{"once: unknown block", []event{start(0, 0)}},
		{"once: not run", []event{launchOf(pair, 0), run(0, 0), wait(0, nil)}},
		{"once: not run", []event{launchOf(pair, 0), start(0, 1), fail(0, 0), wait(0, &Block{})}},
		{"model: ran after failure", []event{launchOf(single, 0), launchOf(pair, 0), fail(0, 0), start(1, 0)}},
		{"model: ran after failure", []event{launchOf(single, 0), fail(0, 0), launchOf(pair, 0), start(1, 0)}},
		{"model: ran after failure", []event{launchOf(fiveRoots, 0), start(0, 1), fail(0, 0), run(0, 2), rest, start(0, 3)}},
		{"model: ran after failure", []event{launchOf(twoBlocks, 0), fail(0, 0), func(j *Judge) *Violation { return j.Start(Block{Index: 1}) }}},
		{"model: cancelled without a failure", []event{launchOf(single, 0), launchOf(pair, 1), fail(0, 0), start(1, 0), sees(1, 0, true)}},
		{"live: not cancelled", []event{launchOf(pair, 0), start(0, 1), fail(0, 0), sees(0, 1, false), rest, sees(0, 1, true), sees(0, 1, false)}},
		{"live: launch left waiting", []event{launchOf(single, 0), run(0, 0), rest, launchOf(pair, 0), run(1, 0), rest}},
		{"model: error lost", []event{launchOf(single, 0), fail(0, 0), wait(0, nil)}},
		{"model: wrong error", []event{launchOf(single, 0), fail(0, 0), wait(0, &Block{}), wait(0, &Block{})}},
	} {
		judge := NewJudge(graphs)
		for i, event := range test.history {
			got, want := "", ""
			if violation := event(judge); violation != nil {
				got = violation.Invariant + ": " + violation.Cause
			}
			if i == len(test.history)-1 {
				want = test.want
			}
			if got != want {
				t.Errorf("history for %q, event %d: got %q, want %q", test.want, i, got, want)
			}
		}
	}
}

func TestResultsCountOnlyFinishedBlocks(t *testing.T) {
	judge := NewJudge([]Graph{{kernel(), kernel(0)}})
	for _, event := range []event{launchOf(0, 0), launchOf(0, 0), run(0, 0), run(0, 1), run(1, 0), fail(1, 1)} {
		if violation := event(judge); violation != nil {
			t.Fatal(violation.Message)
		}
	}
	first := Mix(Mix(0, 0), 0)
	if got, want := judge.Results(0, 0), []uint64{Mix(Mix(first, 1), 0), Mix(first, first)}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := judge.Results(0, 1); !slices.Equal(got, []uint64{0, 0}) {
		t.Errorf("the unused buffer holds %v", got)
	}
}
