package profiler

import "github.com/lockstep/lockstep/runtime/handoff"

// A Writer fills one shard's buffers. One goroutine at a time may use it.
type Writer struct {
	buffer      []Record // nil, or has room for a record
	config      *Config
	free        *handoff.Ring[[]Record]
	deviceReady *handoff.Ring[[]Record] // nil between runs
	buffers     int                     // made so far, in all runs
	produced    int
	waits       int
}

// Append adds a record. It synchronizes only at the ends of a buffer, and waits
// only when the collector has fallen behind. Its one error is [ErrNotRunning].
func (w *Writer) Append(record Record) error {
	if w.buffer == nil {
		if w.deviceReady == nil {
			return ErrNotRunning
		}
		w.buffer = w.acquire()
	}
	w.buffer = append(w.buffer, record)
	w.produced++
	if len(w.buffer) == cap(w.buffer) {
		w.Flush()
	}
	return nil
}

// Flush sends a partly filled buffer on its way. [Profiler.Stop] does so too.
func (w *Writer) Flush() {
	if w.buffer == nil {
		return
	}
	if w.deviceReady.TryPush(w.buffer) != nil {
		w.waits++
		_ = w.deviceReady.Push(w.buffer) // cannot fail: only this writer closes the queue
	}
	w.buffer = nil
}

// acquire returns an empty buffer: a free one, else a new one, else the next to be freed.
func (w *Writer) acquire() []Record {
	if buffer, err := w.free.TryPop(); err == nil {
		return buffer
	}
	if w.buffers < w.config.Buffers {
		w.buffers++
		return make([]Record, 0, w.config.BufferRecords)
	}
	w.waits++
	buffer, _ := w.free.Pop() // cannot fail: the free queue is never closed
	return buffer
}

// close ends the writer's run, which starts the final drain.
func (w *Writer) close() {
	w.Flush()
	w.deviceReady.Close()
	w.deviceReady = nil
}
