package native

import (
	"iter"
	"sync/atomic"
	"unsafe"
)

// protocol is kProtocol of cpp/channel.cpp. What follows mirrors cpp/channel.h, which says what each part means.
const protocol = 1

type shared struct {
	turn      atomic.Uint32
	asleep    [2]atomic.Uint32
	size      uint32
	answer    int64
	tracing   uint32
	forkEarly uint32
	maxDelay  int64
	progress  uint32 // ended in cpp/channel.h
	foreign   atomic.Uint32
	patience  uint64
	shownFrom uint64
	heartbeat atomic.Uint64
	process   atomic.Int64
	_         [6]uint64
	events    [1<<17 - 16]uint64
}

// The sides.
const (
	programSide = iota
	ownSide
)

// unannounced is the Ending of a run that has not said that it would end.
const unannounced = 0

type eventKind uint8

const (
	helloEvent eventKind = iota
	moduleEvent
	servingEvent
	stackEvent
	objectEvent
	spawnEvent
	announceEvent
	enabledEvent
	exitEvent
	pickEvent
	chooseEvent
	delayedEvent
	outputEvent
	resultEvent
	spunEvent
	ranAheadEvent
	unpickedEvent
	accessEvent
	failureEvent
	endEvent
)

type failureKind uint8

const (
	escaped failureKind = iota
	exited
	signalled
	raced
	deadlocked
	spun
	lostWakeUp
	usedAfterFree
)

// The flags of a pickEvent.
const (
	readOnlyFlag = 1 << iota
	spinningFlag
	canDelayFlag
)

// An event lasts until the program's next turn.
type event struct {
	kind  eventKind
	words []uint64
	text  []byte
}

// takeEvents yields what the program has sent, and empties the list.
func (s *shared) takeEvents() iter.Seq[event] {
	return func(yield func(event) bool) {
		words := s.events[:s.size]
		s.size = 0
		for len(words) > 0 {
			count, textBytes := 1+words[0]>>8&0xffffff, words[0]>>32
			text := words[count : count+(textBytes+7)/8]
			bytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(text))), textBytes)
			if !yield(event{eventKind(words[0]), words[1:count], bytes}) {
				return
			}
			words = words[int(count)+len(text):]
		}
	}
}
