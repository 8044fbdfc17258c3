package profiler

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/explain"
	"github.com/lockstep/lockstep/properties/internal/words"
)

// Limits on a case, far above what is generated.
const (
	maxShards       = 64
	maxSize         = 4096
	maxOperations   = 100_000
	maxMicroseconds = 1_000_000
)

// Kind is what an [Operation] does.
type Kind int

// The kinds.
const (
	Append  Kind = iota // the shard's writer appends records
	Flush               // it sends its partly filled buffer
	Pause               // it sleeps
	Restart             // all writers end, the profiler stops, and a new run starts
)

var kindWords = words.List[Kind]{"append", "flush", "pause", "restart"}

// MarshalText gives the kind's word in a case file.
func (k Kind) MarshalText() ([]byte, error) { return []byte(kindWords.Word(k)), nil }

// UnmarshalText reads that word.
func (k *Kind) UnmarshalText(text []byte) error { return kindWords.Parse(k, text) }

// An Operation is one step of a writer, or the boundary between two runs.
type Operation struct {
	Kind         Kind `json:"kind"`
	Shard        int  `json:"shard,omitempty"` // modulo the number of shards
	Records      int  `json:"records,omitempty"`
	Microseconds int  `json:"microseconds,omitempty"`
}

// Input is a profiler's configuration, and what its writers do. Each shard's
// writer is a thread, which takes its own operations in order.
type Input struct {
	Shards           int `json:"shards"`
	BufferRecords    int `json:"buffer_records"`
	Buffers          int `json:"buffers"`
	DeviceQueue      int `json:"device_queue"`
	HostRing         int `json:"host_ring"`
	IdleMicroseconds int `json:"idle_microseconds"`
	// Stream takes the records buffer by buffer, rather than all at the stop.
	Stream bool `json:"stream,omitempty"`
	// Misuse first tries configurations that must be refused.
	Misuse bool `json:"misuse,omitempty"`
	// CollectMicroseconds is how long a streaming collector holds each buffer.
	CollectMicroseconds int         `json:"collect_microseconds,omitempty"`
	Script              []Operation `json:"script"`
}

// Validate implements [seamrun.Input].
func (in *Input) Validate() error {
	for index, operation := range in.Script {
		if err := cmp.Or(
			kindWords.Check("kind", operation.Kind),
			words.InRange("shard", operation.Shard, 0, maxShards-1),
			words.InRange("records", operation.Records, 0, maxOperations),
			words.InRange("microseconds", operation.Microseconds, 0, maxMicroseconds),
		); err != nil {
			return fmt.Errorf("script[%d]: %w", index, err)
		}
	}
	return cmp.Or(
		words.InRange("shards", in.Shards, 1, maxShards),
		words.InRange("buffer_records", in.BufferRecords, 1, maxSize),
		words.InRange("buffers", in.Buffers, 1, maxSize),
		words.InRange("device_queue", in.DeviceQueue, 1, maxSize),
		words.InRange("host_ring", in.HostRing, 1, maxSize),
		words.InRange("idle_microseconds", in.IdleMicroseconds, 1, maxMicroseconds),
		words.InRange("collect_microseconds", in.CollectMicroseconds, 0, maxMicroseconds),
		words.InRange("the number of operations and records", in.Operations(), 0, maxOperations),
		words.InRange("the number of runs times shards", len(in.runs())*in.Shards, 1, maxSize),
	)
}

// Operations implements [seamrun.Input]. Each record counts as one.
func (in *Input) Operations() int {
	count := 0
	for _, operation := range in.Script {
		count += max(operation.records(), 1)
	}
	return count
}

func (o Operation) records() int {
	if o.Kind != Append {
		return 0
	}
	return o.Records
}

func (in *Input) String() string {
	records := 0
	for _, operation := range in.Script {
		records += operation.records()
	}
	return fmt.Sprintf("%s, %s of %d, host ring %d, %s", explain.Count(in.Shards, "shard"),
		explain.Count(in.Buffers, "buffer"), in.BufferRecords, in.HostRing, explain.Count(records, "record"))
}

// Smaller makes each record a buffer of its own, keeping the number of buffers sent.
func (in *Input) Smaller() iter.Seq[search.Input] {
	return func(yield func(search.Input) bool) {
		if in.BufferRecords == 1 {
			return
		}
		smaller := *in
		smaller.BufferRecords, smaller.Script = 1, slices.Clone(in.Script)
		for index, operation := range in.Script {
			smaller.Script[index].Records = (operation.Records + in.BufferRecords - 1) / in.BufferRecords
		}
		yield(&smaller)
	}
}

// runs cuts the script at its restarts.
func (in *Input) runs() [][]Operation {
	var runs [][]Operation
	start := 0
	for index, operation := range in.Script {
		if operation.Kind == Restart {
			runs, start = append(runs, in.Script[start:index]), index+1
		}
	}
	return append(runs, in.Script[start:])
}
