package report

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/picture"
	"github.com/lockstep/lockstep/internal/search"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func render(t *testing.T, run *Run) []byte {
	t.Helper()
	page, err := Render(run)
	must(t, err)
	return page
}

// overlap is a run in which a second block is placed over the first.
func overlap() *Run {
	first, second := picture.HeapBlock{Owner: "load", Bytes: 128}, picture.HeapBlock{Owner: "scale", Offset: 64, Bytes: 128}
	heap := func(blocks ...picture.HeapBlock) *picture.View {
		return &picture.View{Heap: &picture.HeapView{Bytes: 256, Blocks: blocks}}
	}
	cores := &picture.View{Cores: &picture.CoresView{Clusters: 22, Masks: []picture.CoreMask{
		{Name: "idle (model)", Bits: []int{0, 1, 64}}, {Name: "idle (tracker)", Bits: []int{0, 1}},
	}}}
	frames := []search.Frame{{Function: "ringheap.(*Heap).Allocate", File: "/source/allocate.go", Line: 41}}
	return &Run{
		Suite: "engine", Summary: "3 tasks", Input: "{}", Command: "lockstep replay case.json", Verdict: search.Violated,
		Violation: search.Violation{Invariant: "no-overlap", Cause: "blocks overlap", Message: "scale is placed over load", Diff: "- 128\n+ 64\n"},
		Drawing:   picture.Drawing{Tasks: []string{"load (AIV)", "scale", "scale2"}, Edges: [][2]int{{0, 1}, {1, 2}, {0, 2}}},
		Trace: search.Trace{
			Threads: []search.TraceThread{{Name: "main"}, {Name: "worker"}},
			Steps: []search.TraceStep{
				{Step: 1, Kind: "start", Text: "starts"},
				{Step: 1, Kind: "note", Text: "places load"},
				{Step: 1, Kind: "view", View: heap(first)},
				{Step: 2, Thread: 1, Kind: "load", Text: "loads atomic 1", Preemption: true},
				{Step: 3, Thread: 1, Kind: "store", Text: "stores to atomic 1", Wrote: true},
				{Step: 3, Thread: 1, Kind: "view", View: cores},
				{Step: 4, Kind: "note", Text: "places scale"},
				{Step: 4, Kind: "view", View: heap(first, second)},
				{Step: 4, Kind: "fail", Text: "fails here", Frames: frames},
			},
		},
	}
}

const markup = `</script><script>alert("&amp;")</script><!-- <img src=x>`

// marked has markup in every string that a case can supply.
func marked() *Run {
	return &Run{
		Suite: markup, Summary: markup, Input: markup, Command: markup, Remark: markup, Verdict: search.Violated,
		Violation: search.Violation{Invariant: markup, Cause: markup, Message: markup, Diff: markup},
		Drawing:   picture.Drawing{Tasks: []string{"<script>", markup}, Edges: [][2]int{{0, 1}}},
		Trace: search.Trace{
			Threads: []search.TraceThread{{Name: markup}},
			Steps: []search.TraceStep{
				{Kind: "note", Text: markup, Frames: []search.Frame{{Function: markup, File: markup}}},
				{Kind: "view", View: &picture.View{
					Heap:  &picture.HeapView{Bytes: 64, Blocks: []picture.HeapBlock{{Owner: markup, Bytes: 64}}},
					Cores: &picture.CoresView{Clusters: 1, Masks: []picture.CoreMask{{Name: markup}}},
				}},
			},
		},
	}
}

// long has that many steps, and a ladder of that many tasks.
func long(steps, tasks int) *Run {
	run := overlap()
	run.Trace.Steps, run.Drawing = nil, picture.Drawing{}
	for step := 1; step <= steps; step++ {
		run.Trace.Steps = append(run.Trace.Steps, search.TraceStep{
			Step: step, Thread: search.ThreadID(step / 7 % 2), Kind: "note", Text: fmt.Sprint("runs task ", step%tasks),
		})
	}
	for task := range tasks {
		run.Drawing.Tasks = append(run.Drawing.Tasks, fmt.Sprint("task ", task))
		if task >= 4 {
			run.Drawing.Edges = append(run.Drawing.Edges, [2]int{task - 4, task}, [2]int{task - 4 ^ 1, task})
		}
	}
	return run
}

func TestUsersTextIsNeverMarkup(t *testing.T) {
	page := string(render(t, marked()))
	if strings.Count(page, "<script") != 2 || strings.Count(page, "</script") != 2 || strings.Contains(page, "<img") || strings.Contains(page, "<!--") {
		t.Errorf("markup from the case reached the page:\n%s", page)
	}
}

func TestPageIsSelfContainedAndRepeatable(t *testing.T) {
	page := render(t, overlap())
	for _, reference := range []string{"http:", "https:", "src=", "href=", "@import", "/source/"} {
		if bytes.Contains(page, []byte(reference)) {
			t.Errorf("the page has %q", reference)
		}
	}
	if !bytes.Equal(page, render(t, overlap())) {
		t.Error("the same run gave two pages")
	}
}

func TestLimitsKeepTheEndAndSaySo(t *testing.T) {
	run := long(maxEntries+5, maxTasks+2)
	crowded := &picture.View{Heap: &picture.HeapView{Blocks: make([]picture.HeapBlock, maxViewItems/3)}}
	for range 6 {
		run.Trace.Steps = append(run.Trace.Steps, search.TraceStep{Kind: "view", View: crowded})
	}
	run.Trace.Dropped = 10
	data, err := newData(run)
	must(t, err)
	if len(data.Entries) != maxEntries || data.Entries[0][0] != 6 || len(data.Heaps) != 2 || len(data.Tasks) != maxTasks {
		t.Errorf("kept %d entries from step %d, %d views and %d tasks", len(data.Entries), data.Entries[0][0], len(data.Heaps), len(data.Tasks))
	}
	for _, want := range []string{"first 15 entries", "first 4 pictures of the heap", "last 2 tasks and 4 edges"} {
		if !strings.Contains(strings.Join(data.Omitted, " "), want) {
			t.Errorf("%q does not mention %q", data.Omitted, want)
		}
	}
}

func TestRefusesIndicesOutOfRange(t *testing.T) {
	badThread, badEdge := overlap(), overlap()
	badThread.Trace.Steps[0].Thread = 2
	badEdge.Drawing.Edges[0][1] = 3
	for want, run := range map[string]*Run{"thread 2": badThread, "tasks 0 and 3": badEdge} {
		if _, err := Render(run); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want mention of %q", err, want)
		}
	}
}
