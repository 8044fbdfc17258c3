// Package streams launches recorded graphs on in-order streams, the way a GPU
// runtime does.
//
// [Instantiate] plans a [graph.Definition] once: it cuts the graph into chains,
// deals them over at most four streams, and allocates every signal and packet
// that a launch will need. [Instance.Launch] then only copies those packets
// into the queues of a [Stream], and returns. Launches may follow one another
// with no wait in between; [Stream.Synchronize] waits for them.
//
// Launches on one Stream run one after another, and so do launches of one
// Instance, whatever their streams. Any other two launches may overlap, so they
// must not share a buffer that either writes.
//
// A Stream or an Instance may be used by one goroutine at a time, and never
// from a kernel. A call that overlaps another is refused with [ErrConcurrent].
package streams
