package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/picture"
	"github.com/lockstep/lockstep/internal/search"
)

// The limits keep a page to some tens of megabytes. The page says what it left out.
const (
	maxEntries   = search.MaxTraceSteps // the last ones
	maxViewItems = 300_000              // heap blocks and mask bits, over the last views
	maxTasks     = 200_000              // the first ones
	maxEdges     = 1_000_000
)

// pageData is what the page's script reads.
type pageData struct {
	Threads []string `json:"threads"`
	Entries []entry  `json:"entries"`
	// Texts holds each of the entries' strings once.
	Texts []string `json:"texts"`
	// Failing indexes Entries, or is -1.
	Failing int `json:"failing"`

	Heaps []shown[picture.HeapView]  `json:"heaps"`
	Cores []shown[picture.CoresView] `json:"cores"`

	Tasks []string `json:"tasks"`
	Edges [][2]int `json:"edges"`

	// Excerpts has the source around the place of each entry. A line begins with its number and a space.
	Excerpts map[string][]string `json:"excerpts"`

	Omitted []string `json:"omitted"`

	textIndex map[string]int
	excerpt   func(search.Frame) []string
}

// An entry is one cell of the timeline: its step, its thread, its flags, and
// then, as indices into Texts, its kind, text, call stack and virtual time.
type entry [7]int

const (
	flagWrote = 1 << iota
	flagPreemption
)

// shown is a view, and the entry from which it holds.
type shown[V any] struct {
	From int `json:"from"`
	View *V  `json:"view"`
}

func newData(run *Run) (*pageData, error) {
	data := &pageData{Failing: -1, textIndex: map[string]int{}, Excerpts: map[string][]string{}, excerpt: run.Excerpt}
	for _, thread := range run.Trace.Threads {
		data.Threads = append(data.Threads, thread.Name)
	}
	if err := data.addSteps(&run.Trace); err != nil {
		return nil, err
	}
	if run.Verdict == search.Violated && data.Failing < 0 {
		data.addHang(&run.Trace)
	}
	data.Heaps = lastViews(data, data.Heaps, "the heap", func(view *picture.HeapView) int { return len(view.Blocks) })
	data.Cores = lastViews(data, data.Cores, "the cores", maskBits)
	return data, data.addDrawing(run.Drawing)
}

func (d *pageData) addSteps(trace *search.Trace) error {
	skip := -maxEntries
	for _, step := range trace.Steps {
		if step.View == nil {
			skip++
		}
	}
	if dropped := trace.Dropped + max(skip, 0); dropped > 0 {
		d.omitf("The first %d entries of the trace are left out.", dropped)
	}
	for _, step := range trace.Steps {
		switch {
		case step.Thread < 0 || int(step.Thread) >= len(trace.Threads):
			return fmt.Errorf("step %d is of thread %d, and there are %d threads",
				step.Step, step.Thread, len(trace.Threads))
		case step.View != nil:
			d.addView(step.View.(*picture.View))
		case skip > 0:
			skip--
		default:
			d.addEntry(step)
		}
	}
	return nil
}

func (d *pageData) addEntry(step search.TraceStep) {
	if step.Kind == "fail" || step.Kind == "panic" {
		d.Failing = len(d.Entries)
	}
	flags := 0
	if step.Wrote {
		flags |= flagWrote
	}
	if step.Preemption {
		flags |= flagPreemption
	}
	places := make([]string, len(step.Frames))
	for i, frame := range step.Frames {
		places[i] = frame.String() + "\t" + frame.Function
	}
	if len(places) > 0 && d.excerpt != nil && d.Excerpts[places[0]] == nil {
		d.Excerpts[places[0]] = d.excerpt(step.Frames[0])
	}
	d.Entries = append(d.Entries, entry{
		step.Step, int(step.Thread), flags,
		d.intern(step.Kind), d.intern(step.Text), d.intern(strings.Join(places, "\n")), d.intern(step.Now.String()),
	})
}

// addView takes a view to show the state after the entry before it.
func (d *pageData) addView(view *picture.View) {
	from := max(len(d.Entries)-1, 0)
	if view.Heap != nil {
		d.Heaps = append(d.Heaps, shown[picture.HeapView]{from, view.Heap})
	}
	if view.Cores != nil {
		d.Cores = append(d.Cores, shown[picture.CoresView]{from, view.Cores})
	}
}

// addHang ends a run in which no one step failed with an entry for each thread
// that was left waiting, and marks the first of them. If none was, it marks the
// last step.
func (d *pageData) addHang(trace *search.Trace) {
	var last search.TraceStep
	if len(trace.Steps) > 0 {
		last = trace.Steps[len(trace.Steps)-1]
	}
	firstWaiter := len(d.Entries)
	for id, thread := range trace.Threads {
		if thread.Blocked {
			d.addEntry(search.TraceStep{
				Step: last.Step, Now: last.Now, Thread: search.ThreadID(id), Kind: "blocked",
				Text: thread.Waits, Frames: thread.Frames,
			})
		}
	}
	d.Failing = min(firstWaiter, len(d.Entries)-1)
}

// lastViews keeps as many of the latest views as the limit allows, and always one.
func lastViews[V any](d *pageData, views []shown[V], subject string, size func(*V) int) []shown[V] {
	items := 0
	for i, latest := range slices.Backward(views) {
		items += 1 + size(latest.View)
		if items > maxViewItems && i < len(views)-1 {
			d.omitf("The first %d pictures of %s are left out.", i+1, subject)
			return views[i+1:]
		}
	}
	return views
}

func maskBits(view *picture.CoresView) int {
	bits := 0
	for _, mask := range view.Masks {
		bits += 1 + len(mask.Bits)
	}
	return bits
}

func (d *pageData) addDrawing(drawing picture.Drawing) error {
	d.Tasks = drawing.Tasks[:min(len(drawing.Tasks), maxTasks)]
	for _, edge := range drawing.Edges {
		if min(edge[0], edge[1]) < 0 || max(edge[0], edge[1]) >= len(drawing.Tasks) {
			return fmt.Errorf("an edge joins tasks %d and %d, and there are %d tasks",
				edge[0], edge[1], len(drawing.Tasks))
		}
		if max(edge[0], edge[1]) < len(d.Tasks) && len(d.Edges) < maxEdges {
			d.Edges = append(d.Edges, edge)
		}
	}
	if tasks, edges := len(drawing.Tasks)-len(d.Tasks), len(drawing.Edges)-len(d.Edges); tasks+edges > 0 {
		d.omitf("The last %d tasks and %d edges of the graph are left out.", tasks, edges)
	}
	return nil
}

func (d *pageData) intern(text string) int {
	index, known := d.textIndex[text]
	if !known {
		index = len(d.Texts)
		d.textIndex[text] = index
		d.Texts = append(d.Texts, text)
	}
	return index
}

func (d *pageData) omitf(format string, arguments ...any) {
	d.Omitted = append(d.Omitted, fmt.Sprintf(format, arguments...))
}
