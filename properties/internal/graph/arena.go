package graph

import (
	"bytes"
	"fmt"
	"slices"
	"unsafe"

	"github.com/lockstep/lockstep/internal/picture"
	"github.com/lockstep/lockstep/internal/seamrun"
)

// margin is how many bytes are watched on each side of a block.
const margin = 2 * blockBytes

// plainBytes is what plain blocks are filled with.
var plainBytes = bytes.Repeat([]byte{0xa5}, 64*blockBytes)

// An arena is the heap's memory, with a note of who last wrote each part.
type arena struct {
	env     *seamrun.Env
	memory  []byte    // the heap, between two margins
	writers []*tenant // by block of 64 bytes; nil where the garbage is still there
}

// A tenant is a request that was granted.
type tenant struct {
	request      int // its place in the script
	kind         Kind
	offset, size int
	wrapped      bool
	storage      int // where a launch's execution storage begins
}

func (t *tenant) String() string {
	if t == nil {
		return "the heap's first contents"
	}
	return fmt.Sprintf("request %d (%s)", t.request, kindWords.Word(t.kind))
}

func newArena(env *seamrun.Env, blocks int, garbage byte) *arena {
	size := blocks*blockBytes + 2*margin
	memory := bytes.Repeat([]byte{garbage}, size+blockBytes)
	skip := int(-uintptr(unsafe.Pointer(&memory[0])) % blockBytes)
	return &arena{env: env, memory: memory[skip:][:size], writers: make([]*tenant, blocks)}
}

func (a *arena) bytes(offset, size int) []byte { return a.memory[margin+offset:][:size] }

// offsetOf returns where in the heap a slice begins.
func (a *arena) offsetOf(part []byte) int { return distance(a.bytes(0, 1), part) }

func distance(from, to []byte) int {
	return int(uintptr(unsafe.Pointer(unsafe.SliceData(to))) - uintptr(unsafe.Pointer(unsafe.SliceData(from))))
}

// wrote notes that a tenant has written the bytes from start up to end.
func (a *arena) wrote(writer *tenant, start, end int) {
	if start < end {
		for block := start / blockBytes; block <= (end-1)/blockBytes; block++ {
			a.writers[block] = writer
		}
	}
}

// guard runs work, and fails if that changed the bytes on either side of the tenant's block.
func (a *arena) guard(t *tenant, work func()) {
	before, after := a.bytes(t.offset-margin, margin), a.bytes(t.offset+t.size, margin)
	wasBefore, wasAfter := [margin]byte(before), [margin]byte(after)
	work()
	if wasBefore != [margin]byte(before) || wasAfter != [margin]byte(after) {
		a.env.Failf("no-overlap", "neighbour changed", "%v wrote outside its bytes %d to %d", t, t.offset, t.offset+t.size)
	}
}

// checkReuse fails a launch that takes its storage as it is,
// although not all of it was left by one launch.
func (a *arena) checkReuse(t *tenant) {
	start := t.storage
	writers := a.writers[start/blockBytes : (t.offset+t.size)/blockBytes]
	header := writers[0]
	if header == nil || header.kind != Launch {
		a.env.Failf("generation", "foreign storage", "%v reuses the storage at %d, which holds no launch but %v", t, start, header)
	}
	first := slices.IndexFunc(writers, func(writer *tenant) bool { return writer != header })
	if first < 0 {
		return
	}
	intruder, end := writers[first], first+1
	for end < len(writers) && writers[end] == intruder {
		end++
	}
	how := "was placed over it"
	if intruder != nil && intruder.wrapped {
		how = "wrapped to offset 0"
	}
	a.env.Failf("generation", "stale storage",
		"%v reuses storage that the heap does not vouch for: %v left a header at %d, then %v %s, spared that header and overwrote bytes %d to %d behind it",
		t, header, start, intruder, how, start+first*blockBytes, start+end*blockBytes)
}

// splitsStorage reports whether offset lies between a launch's header and the rest of its storage.
func (a *arena) splitsStorage(offset int) bool {
	old := a.writers[offset/blockBytes]
	return old != nil && old.kind == Launch && old.storage < offset && a.writers[old.storage/blockBytes] == old
}

// show draws the heap by who last wrote what, since dead bytes are what reuse is about.
func (a *arena) show() {
	if !a.env.Tracing() {
		return
	}
	view := &picture.HeapView{Bytes: len(a.writers) * blockBytes}
	for block, writer := range a.writers {
		switch {
		case writer == nil:
		case block > 0 && a.writers[block-1] == writer:
			view.Blocks[len(view.Blocks)-1].Bytes += blockBytes
		default:
			view.Blocks = append(view.Blocks, picture.HeapBlock{Owner: writer.String(), Offset: block * blockBytes, Bytes: blockBytes})
		}
	}
	a.env.Show(picture.View{Heap: view})
}
