package audit

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/formats/capture"
	"github.com/lockstep/lockstep/internal/formats/textfile"
)

// tile is an argument that views rows of a matrix of 100 columns.
func tile(direction string, offset, rows, columns int) string {
	return fmt.Sprintf(`{"type": %q, "tensor_id": "9", "dtype": "FLOAT32", "start_offset": "%d",
		"shape": [%d, %d], "strides": [100, 1]}`, direction, offset, rows, columns)
}

// conflictNotes searches tasks 0, 1, 2... that have those arguments. One with none is a dummy.
func conflictNotes(t *testing.T, steps budget, edges string, arguments ...string) string {
	t.Helper()
	var tasks []string
	for id, args := range arguments {
		kernel := min(len(args), 1) - 1
		tasks = append(tasks, fmt.Sprintf(`{"task_id": %d, "kernel_ids": [%d, -1, -1], "args": [%s]}`, id, kernel, args))
	}
	text := fmt.Sprintf(`{"tasks": [%s], "edges": [%s]}`, strings.Join(tasks, ","), edges)
	deps, err := capture.ParseDeps(&textfile.File{Text: []byte(text)}, capture.Limits)
	if err != nil {
		t.Fatal(err)
	}
	read, err := capture.Join(deps, &capture.Records{})
	if err != nil {
		t.Fatal(err)
	}
	a := auditor{capture: read, deps: deps, noted: map[string]bool{}}
	a.checkCycles()
	a.noteUnorderedConflicts(steps)
	return strings.Join(a.result.Notes, "\n")
}

func TestUnorderedConflictsAreNoted(t *testing.T) {
	write, read := tile("INOUT", 0, 8, 10), tile("INPUT", 709, 8, 10)
	with := func(old, replacement string) string { return strings.Replace(read, old, replacement, 1) }
	created := func(creator, user int) string {
		return fmt.Sprintf(`{"pred": %d, "succ": %d, "source": "creator", "tensor_id": "9"}`, creator, user)
	}
	const noted, unclear = "task 0 writes a part of tensor 9 that task 1 reads", "1 arguments have no type and view"
	for name, each := range map[string]struct {
		edges, want string
		arguments   []string
	}{
		"no edge":             {"", noted, []string{write, read}},
		"write after read":    {"", "task 0 reads a part of tensor 9 that task 1 writes", []string{read, write}},
		"an edge":             {"[0, 1]", "", []string{write, read}},
		"an edge backwards":   {"[1, 0]", "", []string{write, read}},
		"an edge, no wait":    {`{"pred": 0, "succ": 1, "flags": ["retain"]}`, noted, []string{write, read}},
		"a path":              {"[0, 2], [2, 1]", "", []string{write, read, ""}},
		"a common producer":   {"[2, 0], [2, 1]", noted, []string{write, read, ""}},
		"two readers":         {"", "", []string{read, read}},
		"one task":            {"", "", []string{write + "," + read}},
		"interleaved columns": {"", "", []string{write, tile("INOUT", 10, 8, 10)}},
		"another tensor":      {"", "", []string{write, with(`"9"`, `"8"`)}},
		"an empty view":       {"", "", []string{write, tile("INPUT", 0, 0, 10)}},
		"smaller elements":    {"", "", []string{write, strings.Replace(tile("INPUT", 40, 1, 9), "FLOAT32", "INT8", 1)}},
		"the same bytes":      {"", noted, []string{write, strings.Replace(tile("INPUT", 39, 1, 9), "FLOAT32", "INT8", 1)}},
		"elements of no size": {"", "", []string{write, with("FLOAT32", "INT4")}},
		"one allocation":      {created(7, 0) + "," + created(7, 1), noted, []string{write, read}},
		"a reused address":    {created(7, 0) + "," + created(8, 1), "", []string{write, read}},
		"no strides":          {"", unclear, []string{write, with("strides", "x")}},
		"an unknown type":     {"", unclear, []string{write, with("INPUT", "UNKNOWN")}},
		"a damaged shape":     {"", unclear, []string{write, with("[8, 10]", `"8x10"`)}},
		"a huge view":         {"", unclear, []string{write, with("[8, 10]", "[18446744073709551615, 10]")}},
	} {
		got := conflictNotes(t, leastSteps, each.edges, each.arguments...)
		if !strings.Contains(got, each.want) || each.want == "" && got != "" || each.want == unclear && strings.Contains(got, "pairs") {
			t.Errorf("%s: got %q, want %q", name, got, each.want)
		}
	}
}

func TestAConflictChangesNoVerdict(t *testing.T) {
	edits := []string{`"args": []`, `"args": [` + tile("INOUT", 0, 1, 1) + `]`, `"edges": [`, `"edges": [], "deleted": [`}
	device := judgeEdited(t, cleanSample(t), edits, 0)
	// One of the five tasks is a dummy, which touches nothing.
	if outcome(device) != "held" || len(device.Notes) == 0 || !strings.HasPrefix(device.Notes[0], "at least 3 pairs") {
		t.Errorf("got %s", Report{Devices: []Device{device}})
	}
}

func TestTheSearchIsLinearOrSaysThatItStopped(t *testing.T) {
	const tasks = 5000
	// Writers alternate with dummies, so every conflict needs a path.
	var arguments, edges []string
	for id := range tasks {
		arguments = append(arguments, []string{tile("INOUT", 0, 8, 10), ""}[id%2])
		edges = append(edges, fmt.Sprintf("[%d, %d]", id, id+1))
	}
	if got := conflictNotes(t, 4*tasks, strings.Join(edges, ","), arguments...); got != "" {
		t.Errorf("a chain: got %q", got)
	}
	cut := strings.Join(slices.Delete(slices.Clone(edges), 4000, 4001), ",")
	if got := conflictNotes(t, 4*tasks, cut, arguments...); !strings.Contains(got, "at least 1 pairs") {
		t.Errorf("a cut chain: got %q", got)
	}
	for _, steps := range []budget{tasks / 4, tasks} {
		if got := conflictNotes(t, steps, strings.Join(edges, ","), arguments...); !strings.HasPrefix(got, "the search") {
			t.Errorf("%d steps: got %q", steps, got)
		}
	}
}

func TestOverlapAgreesWithListingEveryByte(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() (*capture.Access, []uint64) {
		first := random.Uint64N(40)
		access, bytes := &capture.Access{First: first}, []uint64{first}
		for range random.IntN(4) {
			step := capture.Step{Stride: 1 + random.Uint64N(20), Most: 1 + random.Uint64N(3)}
			access.Steps = append(access.Steps, step)
			for _, each := range bytes {
				for multiple := range step.Most {
					bytes = append(bytes, each+(multiple+1)*step.Stride)
				}
			}
		}
		access.Last = slices.Max(bytes)
		return access, bytes
	}
	for range 20_000 {
		a, inA := draw()
		b, inB := draw()
		steps := budget(leastSteps)
		want := slices.ContainsFunc(inA, func(each uint64) bool { return slices.Contains(inB, each) })
		if overlap(a, b, &steps) != want {
			t.Fatalf("%+v and %+v: want %t", a, b, want)
		}
	}
}
