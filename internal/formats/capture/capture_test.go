package capture

import (
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/formats/textfile"
)

const (
	someDeps = `{"tasks": [{"task_id": "7", "kernel_ids": [1, -1, 2], "block_num": 2}],
		"edges": [[1, 7], {"pred": 1, "succ": 7, "flags": ["wait"]}]}`
	someRecords = `{"aicore_tasks": [[1, "7", 1, 10, 20, -3]], "aicpu_tasks": [[1, 1, 5, 25]],
		"metadata": {"clock_freq_hz": 5e7, "num_cores": 2, "core_types": ["aic", "AIV"], "core_to_thread": [0, 0, -1]}}`
)

func text(content string) *textfile.File { return &textfile.File{Path: "f", Text: []byte(content)} }

func TestRefusals(t *testing.T) {
	for _, each := range []struct{ old, replacement, want string }{
		{`"aicpu_tasks"`, `"scheduler_tasks"`, "expected an object"},
		{`"aicpu_tasks"`, `"scheduler_tasks": {}, "x"`, `has no "records"`},
		{`"aicpu_tasks"`, `"scheduler_tasks": {"records": [[1, 1, 5, 25]]}, "aicpu_tasks"`, "both"},
		{"20, -3]", "20, 3, 1, 1]", "f:1:19: this row has 8 columns"},
		{"20, -3]", "20, 3, -1]", "a run_epoch, an exact whole number"},
		{"20, -3]", "20, 3], [1, 7, 1, 10, 20, 3, 2]", "only some rows"},
		{"20, -3]", "20, 3, 1], [1, 7, 1, 10, 20, 3, 2]", "cannot be joined"},
		{"5, 25]", "5, 25, 1], [1, 1, 5, 25, 2]", "f:1:19: these rows have no run_epoch"},
		{"5, 25]", "5, 25, 1, 1]", "too many"},
		{`"num_cores"`, `"collection": {"unpublished_loss": []}, "num_cores"`, "a value for unpublished_loss"},
		{`"block_num": 2`, `"predicated": "no"`, "expected true or false"},
		{`"block_num": 2`, `"outer_task": 1`, `no whole number as its "node"`},
		{`"block_num": 2`, `"outer_task": 1, "node": 0`, "must be listed"},
		{`"block_num": 2`, `"outer_task": 7, "node": 0`, "have no kernel"},
		{`"tasks": [`, `"tasks": [{"task_id": 1, "outer_task": 1, "node": 0}, `, "do not nest"},
		{`"tasks"`, `"graph_shells": [{"task_id": 7, "definition": 0}], "tasks"`, "definition 0 is not in"},
		{`"tasks"`, `"graph_shells": [{"task_id": 7}], "tasks"`, "needs both"},
		{`"tasks"`, `"graph_definitions": [{"tasks": [{}], "edges": [[0, 1]]}], "tasks"`, "leaves its graph"},
		{`"tasks"`, `"graph_definitions": [{"tasks": [{"index": 1}]}], "tasks"`, "another index"},
		{`"tasks"`, `"graph_definitions": [{}, {"definition": 0}], "tasks"`, "listed twice"},
		{", 20, -3]", "]", "too few"},
		{`[[1, "7"`, `[[2, "7"`, "f:1:19: core 2 does not exist"},
		{"0, -1]", "0, 0]", "core 2 does not exist"},
		{`"num_cores": 2`, `"num_cores": 3`, "num_cores is 3"},
		{`"AIV"`, `"gpu"`, `unknown core type "gpu"`},
		{"core_types", "types", `no "core_types"`},
		{`"AIV"`, strings.Repeat(`"aiv", `, MaxCores) + `"aiv"`, "more cores than the limit"},
		{"metadata", "other", "unknown format"},
		{"10, 20", "10.5, 20", "a start time, an exact whole number"},
		{"task_id", "id", `no "task_id"`},
		{"[1, -1, 2]", "[1, -1, 2, 3]", "kernel_ids has 4 entries"},
		{`"block_num": 2`, `"block_num": -2`, "block_num, a whole number"},
		{"[1, 7]", "[1, 7, 8]", "3 entries"},
		{`"succ"`, `"to"`, `needs both "pred" and "succ"`},
		{`["wait"]`, `"wait"`, "expected an array"},
		{`["wait"]`, `[1]`, "expected a flag"},
		{"[1, 7]", strings.Repeat("[", 100_000), "deeper than the limit"},
		{someRecords, strings.Repeat("[", 100_000), "deeper than the limit"},
		{"edges", "links", "unknown format"},
	} {
		_, err := ParseDeps(text(strings.Replace(someDeps, each.old, each.replacement, 1)), Limits)
		if err == nil {
			_, err = ParseRecords(text(strings.Replace(someRecords, each.old, each.replacement, 1)))
		}
		if err == nil || !strings.Contains(err.Error(), each.want) {
			t.Errorf("%s as %.30s: got error %v, want %q", each.old, each.replacement, err, each.want)
		}
	}
}

func FuzzDeps(f *testing.F) {
	f.Add(someDeps)
	f.Add(`{"tasks": [{"task_id": 1, "args": [{"type": "INPUT", "tensor_id": 1, "shape": [2], "strides": [1],
		"start_offset": 0}]}, {"task_id": 2, "outer_task": 1, "node": 5}], "edges": [],
		"graph_definitions": [{"tasks": [{}, {}], "edges": [[0, 1]]}], "graph_shells": [{"task_id": 1, "definition": 0}]}`)
	f.Fuzz(func(t *testing.T, content string) {
		deps, err := ParseDeps(text(content), Limits)
		if err != nil {
			return
		}
		for index, task := range deps.Tasks {
			if int(deps.Index[task.ID]) != index {
				t.Fatalf("task %d is not found by its id", task.ID)
			}
		}
		for _, edge := range deps.Edges {
			if int(max(edge.From, edge.To)) >= len(deps.Tasks) {
				t.Fatalf("edge %v has an end that is no task", edge)
			}
		}
	})
}

func FuzzRecords(f *testing.F) {
	f.Add(someRecords)
	f.Fuzz(func(t *testing.T, content string) {
		records, err := ParseRecords(text(content))
		if err != nil {
			return
		}
		highest := len(records.Schedulers) - 1
		for _, row := range records.Kernels {
			highest = max(highest, row.Core)
		}
		for _, row := range records.Dispatches {
			highest = max(highest, row.Core)
		}
		if highest >= len(records.CoreTypes) {
			t.Fatalf("core %d has no type", highest)
		}
	})
}
