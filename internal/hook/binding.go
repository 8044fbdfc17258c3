package hook

import "unsafe"

// The runtime keeps one pointer per goroutine for pprof labels. It is the only
// goroutine-local storage in Go, and this file is the only place that uses it.

//go:linkname getLabel runtime/pprof.runtime_getProfLabel
func getLabel() unsafe.Pointer

//go:linkname setLabel runtime/pprof.runtime_setProfLabel
func setLabel(label unsafe.Pointer)

// bindingMark tells a Binding from a real set of pprof labels.
var bindingMark [2]string

// A Binding ties a goroutine to a run.
type Binding struct {
	// The profiler reads the first three words as a slice of labels: an empty one.
	mark             *[2]string
	length, capacity int

	goroutine uintptr
	// Thread is nil in a run on real goroutines.
	Thread Thread
	// Spawn starts the goroutines of a run on real goroutines.
	Spawn func(name string, body func())
	// Suspended sends seam operations to the standard library for a while.
	Suspended bool
}

// Bind attaches b to the calling goroutine.
func (b *Binding) Bind() {
	b.mark, b.length, b.capacity = &bindingMark, 0, 0
	b.goroutine = goroutineIdentity()
	setLabel(unsafe.Pointer(b))
}

// Bound reports whether b is still attached to the calling goroutine. Setting
// pprof labels detaches it.
func (b *Binding) Bound() bool { return getLabel() == unsafe.Pointer(b) }

//go:norace
func bound() *Binding {
	label := getLabel()
	if label == nil || *(*unsafe.Pointer)(label) != unsafe.Pointer(&bindingMark) {
		return nil
	}
	return (*Binding)(label)
}

//go:norace
func boundThread() Thread {
	binding := bound()
	if binding == nil || binding.Thread == nil {
		return nil
	}
	if binding.goroutine != goroutineIdentity() {
		// A plain go statement hands its label down to a goroutine that no one schedules.
		binding.Thread.Escape("a goroutine that was started outside the seam used it")
		return nil
	}
	if binding.Suspended {
		return nil
	}
	return binding.Thread
}

// Stray reports whether a controlled thread started the caller by a plain go statement.
//
//go:norace
func Stray() bool {
	binding := bound()
	return binding != nil && binding.Thread != nil && binding.goroutine != goroutineIdentity()
}

// Go starts body as a thread of the caller's run, or else as a plain goroutine.
func Go(name string, body func()) {
	if thread := Current(); thread != nil {
		thread.Go(name, body)
	} else if binding := bound(); binding != nil && binding.Spawn != nil {
		binding.Spawn(name, body)
	} else {
		go body()
	}
}
