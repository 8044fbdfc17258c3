package audit

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestSamplesOfTheCurrentLayout(t *testing.T) {
	for folder, want := range map[string]string{
		"current": "held", "retained": "held", "a5-token": "held", "predicated": "held",
		"subtask": "violated order", "ring1": "inconclusive unlisted-task",
	} {
		report := Run([]string{filepath.Join("..", "formats", "capture", "testdata", folder)}, 0)
		if len(report.Devices) != 1 || outcome(report.Devices[0]) != want {
			t.Errorf("%s: got %s, want %q", folder, report, want)
		}
	}
}

// twoRuns is a chain of three tasks, which ran twice.
const twoRuns = `{"runtime": "host_build_graph", "edges": [[1, 2], [2, 3]], "tasks": [
	{"task_id": 1, "kernel_ids": [0, -1, -1], "block_num": 1},
	{"task_id": 2, "kernel_ids": [-1, 1, -1], "block_num": 1},
	{"task_id": 3, "kernel_ids": [2, -1, -1], "block_num": 1}]}` + "\f" + `{"chip_swimlane_level": 3,
	"metadata": {"runtime": "host_build_graph", "core_types": ["aic", "aiv", "aiv"]},
	"aicore_tasks": [[0, 1, 0, 110, 120, 5, 8], [0, 1, 0, 10, 20, 5, 7], [1, 2, 0, 30, 40, 5, 7],
		[0, 3, 1, 50, 60, 5, 7], [1, 2, 0, 130, 140, 5, 8], [0, 3, 1, 150, 160, 5, 8]],
	"scheduler_tasks": {"producer": "aicpu", "records": [[0, 0, 9, 21, 7], [1, 0, 29, 41, 7], [0, 1, 49, 61, 7],
		[0, 0, 109, 121, 8], [1, 0, 129, 141, 8], [0, 1, 149, 161, 8]]},
	"scheduler_records": {"streams": [{"capture": {"committed": 1, "dropped": 0, "truncated": false},
		"records": [{"kind": "dispatch", "run_epoch": 7, "task_id": null}]}]}}`

func TestEachFeatureOfTheCurrentLayout(t *testing.T) {
	const (
		phase     = `"dispatch", "run_epoch": 7, "task_id": null`
		secondAIV = `[-1, 1, -1], "block_num": 1`
		body      = `"graph_shells": [{"task_id": "2", "definition": 0}], "graph_definitions": [{"definition": 0, "tasks": [
			{"index": 0, "kernel_ids": [-1, 1, -1]}, {"index": 1, "kernel_ids": [-1, 1, -1]}], "edges": [[0, 1]]}], "edges"`
	)
	edits := func(base []string, more ...string) []string { return append(base[:len(base):len(base)], more...) }
	levelOne := []string{"scheduler_tasks", "ignored"}
	rowless := []string{"[1, 2, 0, 130, 140, 5, 8], ", "", "[1, 0, 129, 141, 8], ", ""}
	idTokens := edits(levelOne, "[0, 1, 0,", "[0, 1, 1,", "[1, 2, 0,", "[1, 2, 2,", "[0, 3, 1,", "[0, 3, 3,")
	// Task 2 becomes a launch of the nodes 1<<62 | 2<<32 | 0 and 1.
	subTasks := edits(levelOne, "[-1, 1, -1]", "[-1, -1, -1]",
		"[1, 2, 0, 30, 40, 5, 7]", "[1, 4611686027017322496, 0, 30, 35, 5, 7], [2, 4611686027017322497, 0, 35, 40, 5, 7]",
		"[1, 2, 0, 130,", "[2, 4611686027017322497, 0, 140, 141, 5, 8], [1, 4611686027017322496, 0, 130,")
	withCollection := func(fields string) []string {
		return []string{`"core_types"`, `"collection": {"run_epoch": 7, ` + fields + `}, "core_types"`}
	}
	for _, each := range []struct {
		edits      []string
		want, text string
	}{
		{nil, "held", "6 rows, 3 cores, 2 runs"},
		{[]string{`"aicpu"`, `"aicore"`}, "held", ""},
		{[]string{"130, 140", "119, 140", "129", "119"}, "violated order", "in run 8, task 2 starts"},
		{[]string{"129, 141", "131, 141"}, "violated times", "in run 8"},
		{[]string{"[1, 0, 129, 141, 8]", "[1, 0, 129, 141, 9]"}, "inconclusive missing-rows no-rows unjoined-row", ""},
		{edits(levelOne, ", 8]", ", 7]"), "violated order row-count tokens", ""},
		{rowless, "inconclusive missing-rows", "in run 8, task 2 has"},
		{edits(rowless, phase, `"predicated_skip", "run_epoch": 8, "task_id": "2"`), "held", ""},
		{edits(rowless, phase, `"predicated_skip", "run_epoch": 7, "task_id": 2`), "inconclusive missing-rows", ""},
		{edits(rowless, phase, `"dummy_task", "run_epoch": 8, "task_id": 2`), "inconclusive missing-rows", ""},
		{edits(rowless, secondAIV, secondAIV+`, "predicated": true`), "held", "count as skipped"},
		{edits(rowless, secondAIV, secondAIV+`, "predicated": false`), "inconclusive missing-rows", ""},
		{[]string{`"dropped": 0`, `"dropped": 4`}, "inconclusive lost-records", `stream 0 has dropped "4"`},
		{[]string{"false", "true"}, "inconclusive lost-records", "truncated"},
		{withCollection(`"verdict": "published", "processing_complete": true, "unpublished_loss": 0`), "held", ""},
		{withCollection(`"verdict": "partial_safe"`), "inconclusive lost-records", ""},
		{withCollection(`"processing_complete": false`), "inconclusive lost-records", ""},
		{withCollection(`"not_received_buffers": 2`), "inconclusive lost-records", ""},
		{idTokens, "held", "every token is its task's id"},
		{edits(idTokens, "host_build_graph", "tensormap_and_ringbuffer"), "inconclusive token-gap", ""},
		{edits(idTokens, "[1, 2, 2,", "[1, 2, 0,"), "inconclusive token-gap", ""},
		{edits(idTokens, "[0, 3, 3, 50", "[0, 1, 1, 50"), "violated missing-rows order row-count tokens", ""},
		{subTasks, "held", "order inside graphs was not checked"},
		{edits(subTasks, "35, 40", "35, 51"), "violated order", "node 1 of task 2"},
		{edits(subTasks, "host_build_graph", "tensormap_and_ringbuffer"), "inconclusive unlisted-task", ""},
		{edits(subTasks, `"edges"`, body), "held", "5 tasks, 3 edges"},
		{edits(subTasks, `"edges"`, body, "35, 40", "34, 40"), "violated order", "producer, node 0 of task 2"},
		{[]string{secondAIV, secondAIV + `, "name": "softmax"`, "30, 40", "19, 40"}, "violated order times",
			`task 2 "softmax" starts`},
	} {
		device := judgeEdited(t, twoRuns, each.edits, 0)
		text := Report{Devices: []Device{device}}.String()
		if outcome(device) != each.want || !strings.Contains(text, each.text) {
			t.Errorf("%q: got %s, want %q and %q", each.edits, text, each.want, each.text)
		}
	}
}

func TestInterimRowsJoinThoseOfOneRun(t *testing.T) {
	const sample = `{"edges": []}` + "\f" + `{"metadata": {"core_types": ["aic"]},
		"aicore_tasks": [[0, 5, 1, 10, 20, 5, 7]], "scheduler_tasks": {"records": [[0, 1, 9, 21]]}}`
	for want, edits := range map[string][]string{"held": {", 7]", "]"}, "violated times": {"9, 21", "9, 19"}} {
		if got := outcome(judgeEdited(t, sample, edits, 0)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestFilesOfTwoRuntimesAreRefused(t *testing.T) {
	deps, records, _ := strings.Cut(strings.Replace(twoRuns, "host_build_graph", "other", 1), "\f")
	if _, err := judgeText(deps, records, 0); err == nil || !strings.Contains(err.Error(), `the runtime "other"`) {
		t.Errorf("got %v", err)
	}
}
