package audit

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/formats/capture"
	"github.com/lockstep/lockstep/internal/formats/textfile"
	"github.com/lockstep/lockstep/internal/search"
)

func TestSamples(t *testing.T) {
	for folder, want := range map[string]string{
		"clean": "HELD testdata/clean/chip_swimlane_records.json: 5 tasks, 5 edges, 8 rows, 6 cores\n",
		"early-start": "order: task 4611686018427387908 starts on core 5 at cycle 350, " +
			"50 cycles before its producer, task 4611686018427387906, ends on core 0 at cycle 400 " +
			"(through task 4611686018427387907, which has no rows)",
		"core-overlap": "overlap: two kernels overlap on core 0: task 4611686018427387906 runs in cycles 230-300",
		"incomplete":   "INCONCLUSIVE",
		"":             "VIOLATED 4 devices: 1 held, 2 violated, 1 inconclusive",
	} {
		report := Run([]string{filepath.Join("testdata", folder)}, 0)
		if got := filepath.ToSlash(report.String()); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %q", folder, got, want)
		}
	}
}

// cleanSample returns the clean capture with its ids cut to their last digits, joined by a form feed.
func cleanSample(t testing.TB) string {
	t.Helper()
	var files []string
	for _, name := range []string{"deps.json", "chip_swimlane_records.json"} {
		content, err := os.ReadFile(filepath.Join("testdata", "clean", name))
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, strings.ReplaceAll(string(content), "4611686018427387", ""))
	}
	return strings.Join(files, "\f")
}

func judgeText(depsText, recordsText string, skew uint64) (Device, error) {
	deps, err := capture.ParseDeps(&textfile.File{Path: "deps", Text: []byte(depsText)}, capture.Limits)
	if err != nil {
		return Device{}, err
	}
	records, err := capture.ParseRecords(&textfile.File{Path: "records", Text: []byte(recordsText)})
	if err != nil {
		return Device{}, err
	}
	read, err := capture.Join(deps, records)
	if err != nil {
		return Device{}, err
	}
	return judge(read, skew), nil
}

func TestEachCheckAndEachOddity(t *testing.T) {
	const (
		lastEdge   = `, "flags": ["retain"]}`
		lastKernel = "[3, 909, 1, 450, 510, 3]"
		lastWindow = "[3, 1, 420, 525]"
		threads    = "[0, 1, 0, 0, 1, 1]"
		node       = "4295896071" // 1<<32 | 907<<10 | 7
	)
	withNode := func(times string, more ...string) []string {
		return append(more, lastKernel, lastKernel+", [4, "+node+", 9, "+times+"]", lastWindow,
			lastWindow+", [4, 9, 0, 999]")
	}
	oldest := []string{`"tasks"`, `"ignored"`, `"edges": [`, `"edges": [[913, 906], [906, 907], [907, 908]], "rest": [`}
	for _, each := range []struct {
		name  string
		edits []string // old, new, old, new...
		skew  uint64
		want  string // the verdict, then the checks that fail
	}{
		{"untouched", nil, 0, "held"},
		{"touching intervals", []string{"2, 305, 400", "2, 300, 430", "[0, 2, 240, 410]", "[0, 2, 240, 430]"}, 0,
			"held"},
		{"empty kernels at one instant", []string{"1, 230, 300", "1, 305, 305", "2, 305, 400", "2, 305, 305"}, 0,
			"held"},
		{"lowest capture level", []string{"aicpu_tasks", "ignored", ", 3]", "]"}, 0, "held"},
		{"exact block_num", []string{"[1, -1, -1]", `[1, -1, -1], "block_num": 3`, "[3, 4, 4]",
			`[3, 4, 4], "block_num": 1`}, 0, "held"},
		{"unassigned last scheduler",
			[]string{threads, "[0, 1, -1, 0, 0, 0, 1, 1, -1, -1, 0, 0]", `"num_cores": 6`, `"num_cores": 12`,
				`"aic", "aic", "aiv", "aiv"`, `"aic", "aic", "aic", "aic", "aiv", "aiv", "aiv", "aiv", "aiv", "aiv"`,
				"[2, ", "[6, ", "[3, 9", "[7, 9", "[3, 1", "[7, 1"}, 0, "held"},
		{"oldest layout", oldest, 0, "held"},
		{"oldest layout, early", append([]string{"1, 430", "1, 399"}, oldest...), 0, "violated order"},
		{"oldest layout, no edges", append(oldest[:3:3], `"edges": [], "rest": [`), 0, "held"},
		{"oldest layout, of another run", append(oldest[:3:3], `"edges": [[1, 2]], "rest": [`), 0,
			"inconclusive no-rows"},
		{"graph node", withNode("400, 430"), 0, "held"},
		{"graph node, early", withNode("399, 430"), 0, "violated order"},
		{"graph node, late", withNode("400, 431"), 0, "violated order"},
		{"graph node, wide outer id", withNode("400, 431", `"907"`, `"4611686018427388811"`), 0, "violated order"},
		{"graph node, outer in another ring", withNode("400, 431", `"907"`, `"8589935499"`), 0, "violated order"},
		{"graph node, two outer tasks",
			withNode("400, 431", `"907"`, `"8589935499"`, `"tasks": [`, `"tasks": [{"task_id": 12884902795},`),
			0, "inconclusive unlisted-task"},
		{"listed id shaped like a node",
			withNode("0, 431", `"tasks": [`, `"tasks": [{"task_id": `+node+`, "kernel_ids": [-1, -1, 5]},`), 0, "held"},
		{"duplicate id", []string{`"tasks": [`, `"tasks": [{"task_id": 907},`}, 0, "violated duplicate-id"},
		{"cycle", []string{lastEdge, lastEdge + ", [907, 907]"}, 0, "violated cycle"},
		{"wait flag", []string{`["retain"]`, `["retain", "wait"]`}, 0, "violated order"},
		{"empty flags", []string{`["retain"]`, `[]`}, 0, "held"},
		{"early within skew", []string{"1, 430", "1, 395"}, 5, "held"},
		{"early beyond skew", []string{"1, 430", "1, 394"}, 5, "violated order"},
		{"overlap despite skew", []string{"2, 305", "2, 299"}, 1<<64 - 1, "violated overlap"},
		{"tokens go back", []string{"aicpu_tasks", "ignored", "906, 1, 230", "906, 2, 230", "906, 2, 305",
			"906, 1, 305"}, 0, "violated tokens"},
		{"token run twice", []string{"aicpu_tasks", "ignored", "909, 3, 440", "909, 2, 440"}, 0, "violated tokens"},
		{"token dispatched twice", []string{lastWindow, lastWindow + ", " + lastWindow}, 0, "violated tokens"},
		{"end before start", []string{"450, 510", "450, 449"}, 9, "violated times"},
		{"start before dispatch", []string{lastWindow, "[3, 1, 451, 525]"}, 0, "violated times"},
		{"finish before end", []string{lastWindow, "[3, 1, 420, 509]"}, 0, "violated times"},
		{"window within skew", []string{lastWindow, "[3, 1, 451, 509]"}, 1, "held"},
		{"wrong core type", []string{"[-1, 2, -1]", "[2, -1, -1]"}, 0, "violated core-type"},
		{"dummy on a core", []string{"[-1, 2, -1]", "[-1, -1, -1]"}, 0, "violated core-type"},
		{"too many rows", []string{"[1, -1, -1]", `[1, -1, -1], "block_num": 2`}, 0, "violated row-count"},
		{"split cluster", []string{threads, "[0, 1, 0, 1, 1, 1]"}, 0, "violated assignment"},
		{"swapped schedulers", []string{threads, "[1, 0, 1, 1, 0, 0]"}, 0, "violated assignment"},
		{"token gap", []string{"909, 3, 440", "909, 5, 440", "[0, 3, 420", "[0, 5, 420"}, 0, "inconclusive token-gap"},
		{"lost kernel row", []string{"[1, 906, 1, 232, 310, 3],", ""}, 0, "inconclusive unjoined-row"},
		{"lost dispatch row", []string{"[0, 2, 240, 410],", ""}, 0, "inconclusive unjoined-row"},
		{"row of an unknown task", []string{"[1, 906, 1", "[1, 77, 1"}, 0, "inconclusive unlisted-task"},
		{"edge to an unknown task", []string{lastEdge, lastEdge + ", [909, 77]"}, 0, "inconclusive unlisted-task"},
		{"no rows", []string{`"aicore_tasks"`, `"aicore_tasks": [], "x"`, "aicpu_tasks", "y"}, 0,
			"inconclusive missing-rows no-rows"},
		{"incomplete and violated", []string{"[-1, -1, -1]", "[7, -1, -1]", "1, 430", "1, 399"}, 0,
			"violated missing-rows order"},
	} {
		device := judgeEdited(t, cleanSample(t), each.edits, each.skew)
		if got := outcome(device); got != each.want {
			t.Errorf("%s: got %q, want %q\n%s", each.name, got, each.want, Report{Devices: []Device{device}})
		}
	}
}

// judgeEdited judges two files, joined by a form feed, after edits: old, new, old, new...
func judgeEdited(t *testing.T, text string, edits []string, skew uint64) Device {
	t.Helper()
	for edit := range slices.Chunk(edits, 2) {
		if !strings.Contains(text, edit[0]) {
			t.Fatalf("%q: the sample has no %q", edits, edit[0])
		}
		text = strings.ReplaceAll(text, edit[0], edit[1])
	}
	deps, records, _ := strings.Cut(text, "\f")
	device, err := judgeText(deps, records, skew)
	if err != nil {
		t.Fatalf("%q: %v", edits, err)
	}
	return device
}

// outcome gives the verdict, and then the checks that failed.
func outcome(device Device) string {
	return strings.Join(append([]string{string(device.Verdict)}, slices.Sorted(maps.Keys(device.Counts))...), " ")
}

func TestFindingsAreCountedBeyondThoseListed(t *testing.T) {
	deps, records, _ := strings.Cut(cleanSample(t), "\f")
	deps = strings.Replace(deps, `"tasks": [`, `"tasks": [`+strings.Repeat(`{"task_id": 907},`, 150), 1)
	device, err := judgeText(deps, records, 0)
	text := Report{Devices: []Device{device}}.String()
	if err != nil || len(device.Violations) != listedPerCheck || !strings.Contains(text, "duplicate-id: and 145 more") {
		t.Errorf("got %d violations, %v:\n%s", len(device.Violations), err, text)
	}
}

// FuzzAudit checks that whatever the readers accept can be judged, and that allowing more skew never finds more.
func FuzzAudit(f *testing.F) {
	// The seeds are short, or the fuzzer would spend its time minimizing.
	const records = `{"metadata":{"core_types":["aic","aiv","aiv"],"core_to_thread":[0,0,0]},` +
		`"aicore_tasks":[[0,1,1,2,4],[0,4294969344,2,5,6],[1,3,1,7,8]],"aicpu_tasks":[[0,1,1,5],[0,2,3,7],[1,1,6,9]]}`
	f.Add(`{"tasks":[{"task_id":1,"kernel_ids":[0,-1,-1],"block_num":1},{"task_id":2},{"task_id":3}],`+
		`"edges":[[1,2],[2,3]]}`, records, uint64(1))
	f.Add(`{"edges":[[3,1]]}`, records, uint64(7))
	f.Fuzz(func(t *testing.T, deps, records string, skew uint64) {
		strict, err := judgeText(deps, records, 0)
		if err != nil {
			return
		}
		lenient, _ := judgeText(deps, records, skew)
		for check, count := range lenient.Counts {
			if count > strict.Counts[check] {
				t.Fatalf("%s: %d findings with skew, %d without", check, count, strict.Counts[check])
			}
		}
		if (strict.Verdict == search.Held) != (len(strict.Counts) == 0) {
			t.Fatalf("verdict %s with findings %v", strict.Verdict, strict.Counts)
		}
	})
}
