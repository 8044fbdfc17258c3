// Package profiler is the suite for the profiler's cycle of buffers: bursts,
// long pauses, slow collectors and second runs, through queues as small as 1.
package profiler

import (
	"iter"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/properties/internal/edge"
	"github.com/lockstep/lockstep/properties/internal/seldom"
)

const (
	goalHostRingFull  = "host ring full"
	goalWriterWaits   = "writer waits"
	goalIdleTimeout   = "idle timeout"
	goalPartialBuffer = "partial buffer at stop"
	goalBufferReused  = "buffer reused"
	goalSecondRun     = "second run"
)

// Suite checks runtime/profiler.
var Suite = suite.Suite{
	Name:       "profiler",
	Uses:       []string{"handoff"},
	Goals:      []string{goalHostRingFull, goalWriterWaits, goalIdleTimeout, goalPartialBuffer, goalBufferReused, goalSecondRun},
	Concurrent: true,
	Generate:   generate,
	Extremes:   []suite.Generator{generateExtreme},
	New:        func() seamrun.Input { return new(Input) },
	Small:      small,
	SmallScope: "one record in a full or a partly filled buffer, before or after the idle warning, with every queue at capacity 1",
}

func generate(t *rapid.T, params suite.Params) seamrun.Input {
	size := rapid.SampledFrom([]int{1, 2, 1, 3, 4, 8})
	in := &Input{
		Shards:           rapid.SampledFrom([]int{1, 1, 2, 3}).Draw(t, "shards"),
		BufferRecords:    size.Draw(t, "buffer records"),
		Buffers:          rapid.SampledFrom([]int{4, 2, 1, 3, 8, 16}).Draw(t, "buffers"),
		DeviceQueue:      size.Draw(t, "device queue"),
		HostRing:         size.Draw(t, "host ring"),
		IdleMicroseconds: rapid.SampledFrom([]int{4, 1, 2, 1000}).Draw(t, "idle"),
		Stream:           rapid.Bool().Draw(t, "stream"),
	}
	if in.Stream {
		in.CollectMicroseconds = rapid.SampledFrom([]int{0, 1, 5}).Draw(t, "collect")
	}
	kinds := []Kind{Append, Append}
	for _, kind := range []Kind{Pause, Flush, Restart} {
		if rapid.Bool().Draw(t, kindWords.Word(kind)) {
			kinds = append(kinds, kind)
		}
	}
	length := 6
	if params.Large {
		length = 40
	}
	in.Script = make([]Operation, rapid.IntRange(1, length).Draw(t, "length"))
	for index := range in.Script {
		in.Script[index] = drawOperation(t, in, kinds)
	}
	in.Misuse = seldom.Draw(t, "misuse", 4)
	return in
}

// generateExtreme has every size above its default, and a burst that fills them all while the collector is slow.
func generateExtreme(t *rapid.T, _ suite.Params) seamrun.Input {
	in := &Input{
		Shards: 1, BufferRecords: edge.Past(t, "buffer records", 1024), Buffers: edge.Past(t, "buffers", 16),
		DeviceQueue: edge.Past(t, "device queue", 16), HostRing: edge.Past(t, "host ring", 8),
		IdleMicroseconds: 1000, Stream: true, CollectMicroseconds: 1,
	}
	in.Script = []Operation{{Kind: Append, Records: (in.Buffers+1)*in.BufferRecords + 1}}
	return in
}

func drawOperation(t *rapid.T, in *Input, kinds []Kind) Operation {
	operation := Operation{Kind: rapid.SampledFrom(kinds).Draw(t, "kind")}
	if operation.Kind != Restart {
		operation.Shard = rapid.IntRange(0, in.Shards-1).Draw(t, "shard")
	}
	if operation.Kind == Append {
		// A burst fills some stage of the cycle exactly, or by one record more or less.
		buffers := rapid.SampledFrom([]int{1, 0, 2, in.HostRing + 2, in.Buffers + 1}).Draw(t, "buffers")
		operation.Records = max(1, buffers*in.BufferRecords+rapid.IntRange(-1, 1).Draw(t, "extra"))
	}
	if operation.Kind == Pause {
		operation.Microseconds = rapid.SampledFrom([]int{5, 1, 2, 4, 9}).Draw(t, "microseconds")
	}
	return operation
}

// Configure holds threads that wait to parking.
func (*Input) Configure(config *seamrun.Config) { config.Parks = true }

// small yields one buffer sent, full or not, before and after the idle warning.
// A second buffer makes the classes of schedules too many to exhaust in a minute.
func small() iter.Seq[seamrun.Input] {
	one := Operation{Kind: Append, Records: 1}
	return func(yield func(seamrun.Input) bool) {
		for _, script := range [][]Operation{{one}, {{Kind: Pause, Microseconds: 2}, one}} {
			for records := 1; records <= 2; records++ {
				if !yield(&Input{Shards: 1, BufferRecords: records, Buffers: 1, DeviceQueue: 1, HostRing: 1, IdleMicroseconds: 1, Script: script}) {
					return
				}
			}
		}
	}
}
