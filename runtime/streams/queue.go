package streams

// An outbox is the caller's end of a lane's queue. It gathers packets while the
// queue is known to have room for them, so that a launch costs each lane one
// publication and at most one wake-up.
type outbox struct {
	staged []packet
	room   int // at least this many slots are free, beyond those for staged
}

// enqueue adds a packet to a lane, which may not see it until flush.
func (s *Stream) enqueue(lane int, p packet) {
	out, queue := &s.outboxes[lane], s.lanes[lane].queue
	if out.room == 0 {
		// The lane may need any earlier packet, of any lane, to make room.
		s.flush()
		if out.room = queue.Cap() - queue.Len(); out.room == 0 {
			_ = queue.Push(p) // fails only after Close
			return
		}
	}
	out.room--
	out.staged = append(out.staged, p)
}

// flush publishes the staged packets. It never waits.
func (s *Stream) flush() {
	for lane := range s.started {
		out := &s.outboxes[lane]
		_, _ = s.lanes[lane].queue.PushBatch(out.staged) // fails only after Close
		out.staged = out.staged[:0]
	}
}
