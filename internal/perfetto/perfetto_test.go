package perfetto

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
)

type event struct {
	Ph, Name, ID, Bp string
	Pid, Tid         int
	Ts, Dur          json.Number
	Args             map[string]any
}

func events(t *testing.T, phases string, processes ...*Process) []event {
	t.Helper()
	var text strings.Builder
	writer := NewWriter(&text)
	for _, process := range processes {
		if err := writer.Add(process); err != nil {
			t.Fatal(err)
		}
	}
	var trace struct{ TraceEvents []event }
	if err := errors.Join(writer.Close(), json.Unmarshal([]byte(text.String()), &trace)); err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(trace.TraceEvents, func(each event) bool { return !strings.Contains(phases, each.Ph) })
}

// inTurn runs the tasks back to back on one core.
func inTurn(edges []Edge, tasks ...uint64) *Process {
	process := &Process{Hertz: 1e6, CoreTypes: []string{"AIC", "AIV"}, Edges: edges}
	for index, task := range tasks {
		process.Slices = append(process.Slices, Slice{Task: task, Start: uint64(10 * index), End: uint64(10*index + 10)})
	}
	return process
}

// boundArrows binds each flow as a viewer does, to the one slice that encloses it.
func boundArrows(t *testing.T, process *Process) string {
	t.Helper()
	all := events(t, "Xsf", process)
	number := func(text json.Number) float64 {
		value, _ := text.Float64()
		return value
	}
	var text strings.Builder
	for _, flow := range all[len(process.Slices):] {
		for _, slice := range all[:len(process.Slices)] {
			if since := number(flow.Ts) - number(slice.Ts); slice.Tid == flow.Tid && since >= 0 && since <= number(slice.Dur) {
				fmt.Fprint(&text, slice.Args["task_id"], map[string]string{"s": ">", "fe": " "}[flow.Ph+flow.Bp])
			}
		}
	}
	return strings.TrimSpace(text.String())
}

func TestArrows(t *testing.T) {
	launch := inTurn([]Edge{{1, 9}, {9, 5}, {2, 4}}, 1, 2, 3, 4, 5)
	launch.Nodes = []Node{{2, 9, 0}, {3, 9, 1}, {4, 9, 2}}
	early := inTurn([]Edge{{1, 2}}, 1, 2)
	early.Slices[1] = Slice{Task: 2, Core: 1, Start: 1, End: 3}
	for name, each := range map[string]struct {
		process *Process
		want    string
	}{
		"repeated edges":     {inTurn([]Edge{{1, 2}, {1, 2}}, 1, 2), "1>2"},
		"an allocation":      {inTurn([]Edge{{9, 1}}, 1), ""},
		"a chain of dummies": {inTurn([]Edge{{8, 2}, {9, 8}, {1, 9}}, 1, 2), "1>2"},
		"a barrier":          {inTurn([]Edge{{1, 9}, {2, 9}, {9, 3}, {9, 4}}, 1, 2, 3, 4), "1>3 2>3 2>4"},
		"a launch":           {launch, "1>2 1>3 2>4 3>5 4>5"},
		"a cycle":            {inTurn([]Edge{{1, 2}, {2, 1}, {1, 1}, {8, 9}, {9, 8}}, 1, 2), "1>2"},
		"an early consumer":  {early, "1>2"},
	} {
		if got := boundArrows(t, each.process); got != each.want {
			t.Errorf("%s: got %q, want %q", name, got, each.want)
		}
	}
}

func TestArrowsJoinTheLastBlockToTheFirstAndDoNotMultiply(t *testing.T) {
	if got := arrows(inTurn([]Edge{{1, 2}}, 1, 1, 2, 2)); !slices.Equal(got, []arrow{{1, 2}}) {
		t.Errorf("got %v", got)
	}
	const side, dummy = 1000, 1 << 40
	var tasks []uint64
	var edges []Edge
	for task := range uint64(side) {
		tasks = append(tasks, task, side+task)
		edges = append(edges, Edge{task, dummy}, Edge{dummy, side + task})
	}
	slices.Sort(tasks)
	if got := len(arrows(inTurn(edges, tasks...))); got != 2*side-1 {
		t.Errorf("got %d arrows", got)
	}
}

func TestTimesAndIDsAreExact(t *testing.T) {
	const uptime, id = 1<<63 + 1, 1<<62 + 1
	for hertz, want := range map[uint64]string{
		50e6: "0.06 20000000000.02", 1e9: "0.003 1000000000.001", 3e9: "0.001 333333333.333667",
	} {
		process := &Process{Hertz: hertz, CoreTypes: []string{"AIC"}, Slices: []Slice{
			{Start: uptime, End: uptime - 1}, {Task: id, Name: "a \"b\"\n", Start: uptime + 3, End: uptime + 1e12 + 4},
		}}
		got := events(t, "X", process)
		if times := fmt.Sprint(got[1].Ts, " ", got[1].Dur); times != want || got[0].Dur != "0" {
			t.Errorf("%d Hz: got %+v, want %s", hertz, got, want)
		}
		if got[0].Name != "task 0" || got[1].Name != "a \"b\"\n" || got[1].Args["task_id"] != "4611686018427387905" {
			t.Errorf("got %+v", got)
		}
	}
}

func TestProcessesShareNoTrackOrFlow(t *testing.T) {
	process := inTurn([]Edge{{1, 2}}, 1, 2)
	if got := events(t, "s", process, process); got[0].Pid == got[1].Pid || got[0].Tid == got[1].Tid || got[0].ID == got[1].ID {
		t.Errorf("got %+v", got)
	}
}

func TestTimesThatCannotBeShownAreRefused(t *testing.T) {
	for want, process := range map[string]*Process{
		"0 Hz is outside":   {},
		"limit of 100 days": {Hertz: 1, Slices: []Slice{{End: 1<<64 - 1}}},
	} {
		if err := NewWriter(io.Discard).Add(process); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
