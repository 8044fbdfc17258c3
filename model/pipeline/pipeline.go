// Package pipeline is the reference model of the profiler.
//
// Seen from outside, the queues and threads of a shard do one thing: they cut
// the writer's records into buffers, and deliver each buffer once, in order.
package pipeline

import "time"

// A Shard is one writer's part of one run. R is the type of a record.
type Shard[R any] struct {
	// BufferRecords is the number of records that fill a buffer.
	BufferRecords int
	// Delivered holds the buffers that the collector must receive, in order.
	Delivered [][]R
	// LongestSilence is the longest time for which the writer sent no buffer.
	LongestSilence time.Duration

	partial []R
	silence time.Duration
}

// Append adds a record, and sends the buffer if that fills it.
func (s *Shard[R]) Append(record R) {
	s.partial = append(s.partial, record)
	if len(s.partial) == s.BufferRecords {
		s.Flush()
	}
}

// Flush sends the partly filled buffer, if there is one. A stop does the same.
func (s *Shard[R]) Flush() {
	if len(s.partial) > 0 {
		s.Delivered = append(s.Delivered, s.partial)
		s.partial, s.silence = nil, 0
	}
}

// Pause lets time pass. However long it is, nothing is lost.
func (s *Shard[R]) Pause(length time.Duration) {
	s.silence += length
	s.LongestSilence = max(s.LongestSilence, s.silence)
}
