package report

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/history"
	"github.com/lockstep/lockstep/internal/search"
)

func (b *browser) expect(t *testing.T, selector string, want ...string) {
	t.Helper()
	if got := b.texts(t, selector); !slices.Equal(got, want) {
		t.Errorf("%s shows %q, want %q", selector, got, want)
	}
}

func (b *browser) expectSelected(t *testing.T, want string) {
	t.Helper()
	b.expect(t, ".row[aria-selected=true] .text", want)
}

func TestInChromium(t *testing.T) {
	b := startBrowser(t)
	t.Run("failure", b.opensOnTheFailure)
	t.Run("selection", b.followsKeysAndClicks)
	t.Run("hang", b.showsAHang)
	t.Run("history", b.drawsTheHistory)
	t.Run("source", b.showsTheSourceAtTheSelectedStep)
	t.Run("markup", b.showsMarkupAsText)
	t.Run("long", b.drawsPartOfALongRun)
	t.Run("empty", b.marksNothingInAnEmptyPass)
}

func (b *browser) opensOnTheFailure(t *testing.T) {
	b.open(t, overlap())
	b.expectSelected(t, "fails here")
	b.expect(t, "#detail .frame", "allocate.go:41 ringheap.(*Heap).Allocate")
	b.expect(t, ".thread title", "main", "worker")
	b.expect(t, ".failing-label", "fails at step 4")
	b.expect(t, ".task.blamed title", "load (AIV)", "scale")
	b.expect(t, "tr.overlaps td:last-child", "overlaps scale", "overlaps load")
	b.expect(t, ".bit.differs", "bit 64: AIV0 of cluster 21", "bit 64: AIV0 of cluster 21")
}

func (b *browser) followsKeysAndClicks(t *testing.T) {
	b.open(t, overlap())
	for _, move := range [][2]string{
		{"ArrowLeft", "places scale"}, {"[", "places load"}, {"Home", "starts"}, {"ArrowLeft", "starts"},
		{"ArrowDown", "places load"}, {"]", "places scale"}, {"ArrowUp", "stores to atomic 1"}, {"f", "fails here"},
	} {
		b.press(t, move[0])
		b.expectSelected(t, move[1])
	}

	b.click(t, `#timeline [data-entry="1"]`)
	b.expectSelected(t, "places load")
	b.expect(t, "#heap td:first-child", "load")
	b.expect(t, "#cores-size", "no picture this early")
	b.expect(t, ".task.lit title", "load (AIV)")

	b.click(t, "#row-3")
	b.expect(t, "#cores h3", "idle (model)", "idle (tracker)")
	b.click(t, "#key-only")
	b.expect(t, ".row .number", "1", "2", "3", "4", "4")
	b.click(t, ".task.blamed + .blamed")
	b.expectSelected(t, "places scale")
	b.click(t, "#to-failure")
	b.expectSelected(t, "fails here")
}

func (b *browser) showsAHang(t *testing.T) {
	run := overlap()
	run.Trace.Steps = run.Trace.Steps[:5]
	for i, waits := range []string{"waits on notFull", "waits on notEmpty"} {
		run.Trace.Threads[i].Blocked, run.Trace.Threads[i].Waits = true, waits
	}
	b.open(t, run)
	b.expect(t, ".row.failure .text", "waits on notFull", "waits on notEmpty")
	b.expect(t, ".failing-label", "stuck at step 3")
}

func (b *browser) drawsTheHistory(t *testing.T) {
	run := overlap()
	run.Trace.History = history.History{
		{Goroutine: 2, Text: "Take()", Began: 16},
		{Goroutine: 1, Text: "Len()", Result: "0", Began: 13, Ended: 17},
		{Goroutine: 2, Text: markup, Began: 14, Ended: 15},
		{Goroutine: 0, Text: "Put(3)", Began: 11, Ended: 12},
	}
	b.open(t, run)
	b.expect(t, "#history th[scope]", "alone", "goroutine 1", "goroutine 2")
	b.expect(t, ".call", "Put(3)", "Len() = 0", markup, "Take() has not returned")
	boxes := evaluate[[]struct{ Left, Right float64 }](t, b,
		`[...document.querySelectorAll(".call")].map((call) => call.getBoundingClientRect().toJSON())`)
	put, length, inner, take := boxes[0], boxes[1], boxes[2], boxes[3]
	edges := []float64{put.Left, put.Right, length.Left, inner.Left, inner.Right, take.Left, length.Right, take.Right}
	if !slices.IsSorted(edges) || len(slices.Compact(edges)) != 2*len(boxes) {
		t.Errorf("the bars do not begin and end in the order of their calls: %v", boxes)
	}
}

func (b *browser) showsTheSourceAtTheSelectedStep(t *testing.T) {
	run := overlap()
	run.Excerpt = func(place search.Frame) []string {
		return []string{fmt.Sprint(place.Line-1, " before"), fmt.Sprint(place.Line, " ", markup)}
	}
	b.open(t, run)
	b.expect(t, "#source-place", "allocate.go:41")
	b.expect(t, "#source-panel:not([hidden]) .line span", "40", "41")
	b.expect(t, ".line.current code", markup)
	b.press(t, "Home")
	b.expect(t, ".line")
}

func (b *browser) showsMarkupAsText(t *testing.T) {
	b.open(t, marked())
	b.expect(t, ".task:first-of-type text", "<script>")
	for _, selector := range []string{"#message", "#remark", "#command", ".thread title", ".row .text", "#heap td:first-child", "#cores h3"} {
		b.expect(t, selector, markup)
	}
	if found := len(b.texts(t, "script, img")); found != 2 {
		t.Errorf("the page has %d scripts and images, want its own 2 scripts", found)
	}
}

func (b *browser) drawsPartOfALongRun(t *testing.T) {
	size := 4000
	if os.Getenv("LOCKSTEP_LONG") == "1" {
		size = maxEntries
	}
	b.open(t, long(size, size))
	b.press(t, "ArrowLeft")
	b.expect(t, ".task.lit text", fmt.Sprint("task ", size-1))
	if caption := b.texts(t, "#graph-size")[0]; !strings.HasPrefix(caption, "300 of ") {
		t.Errorf("the graph's caption is %q", caption)
	}

	b.click(t, "#overview .free")
	if step := evaluate[int](t, b, "entries[selection.index].step"); step < size*49/100 || step > size*51/100 {
		t.Errorf("the middle of the overview selects step %d of %d", step, size)
	}
	b.click(t, "#find")
	b.do(t, "Input.insertText", object{"text": "task 1234"})
	b.press(t, "Enter")
	b.expectSelected(t, "runs task 1234")
	b.expect(t, ".task.lit text", "task 1234")
	if elements := evaluate[int](t, b, `document.querySelectorAll("*").length`); elements > 4000 {
		t.Errorf("the page holds %d elements", elements)
	}
}

func (b *browser) marksNothingInAnEmptyPass(t *testing.T) {
	b.open(t, &Run{Verdict: search.Held})
	b.press(t, "]")
	b.expect(t, ".verdict", "held")
	b.expect(t, ".failing, .row, #history, #state:not([hidden])")
}
