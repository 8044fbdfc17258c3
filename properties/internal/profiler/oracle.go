package profiler

import (
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/model/pipeline"
	"github.com/lockstep/lockstep/runtime/profiler"
	"github.com/lockstep/lockstep/runtime/seam"
)

// A shardOracle judges one shard in one run.
type shardOracle struct {
	env        *seamrun.Env
	in         *Input
	run, index int
	script     []Operation
	model      pipeline.Shard[profiler.Record]
	hold       func(time.Duration) // passes the time while the collector has a buffer

	// The collector's thread owns these until Stop has joined it. They take no
	// lock of the harness, so that under -race a missing join shows.
	collected [][]profiler.Record
	idleSince time.Duration
	warned    bool
}

func newShardOracle(env *seamrun.Env, in *Input, run, index int, script []Operation) *shardOracle {
	o := &shardOracle{env: env, in: in, run: run, index: index, hold: seam.Sleep, idleSince: now()}
	o.model.BufferRecords = in.BufferRecords
	serial := 0
	for _, operation := range script {
		if operation.Shard%in.Shards != index {
			continue
		}
		o.script = append(o.script, operation)
		switch operation.Kind {
		case Flush:
			o.model.Flush()
		case Pause:
			o.model.Pause(microseconds(operation.Microseconds))
		default:
			for range operation.Records {
				serial++
				o.model.Append(o.record(serial))
			}
		}
	}
	sent := len(o.model.Delivered)
	if o.model.Flush(); len(o.model.Delivered) > sent {
		env.Reach(goalPartialBuffer)
	}
	if sent > in.Buffers {
		env.Reach(goalBufferReused)
	}
	return o
}

// record returns a record that no other run, shard or position has.
func (o *shardOracle) record(serial int) profiler.Record {
	at := 4 * int64(serial)
	return profiler.Record{
		Task: uint64(o.run), Core: int32(o.index), Token: uint64(serial),
		Dispatch: at, Start: at + 1, End: at + 2, Finish: at + 3,
	}
}

// collect takes a buffer on the collector's thread, and holds it for a while.
func (o *shardOracle) collect(records []profiler.Record) {
	if o.env.Tracing() {
		o.env.Notef("collects records %v", serials(records))
	}
	received := slices.Clone(records)
	o.collected = append(o.collected, received)
	o.env.Progress() // a long final drain is progress too
	o.hold(microseconds(o.in.CollectMicroseconds))
	if !slices.Equal(records, received) {
		o.env.Failf("no-lost-buffer", "two owners", "shard %d's buffer changed from records %v to %v while the collector held it",
			o.index, serials(received), serials(records))
	}
	o.idleSince = now()
}

func (o *shardOracle) warn() {
	o.env.Notef("warns that it is idle")
	o.env.Reach(goalIdleTimeout)
	if o.warned {
		o.env.Failf("model", "warned twice", "shard %d's collector warned twice in one run", o.index)
	}
	o.warned = true
	if idle := now() - o.idleSince; o.env.Controlled() && idle < microseconds(o.in.IdleMicroseconds) {
		o.env.Failf("model", "early warning", "shard %d's collector warned after only %v", o.index, idle)
	}
}

// judgeRun compares what a run collected with the model, once Stop has returned.
func judgeRun(env *seamrun.Env, shards []*shardOracle, result profiler.Result, stopError error) {
	var want, got []profiler.Record
	for _, o := range shards {
		want = append(want, slices.Concat(o.model.Delivered...)...)
		got = append(got, slices.Concat(o.collected...)...)
	}
	if got = append(got, result.Records...); !slices.Equal(got, want) {
		explainRecords(env, got, want)
	}
	if stopError != nil {
		env.Failf("quiet", "not reconciled", "every record arrived, but Stop returned: %v", stopError)
	}
	sent := 0
	for _, o := range shards {
		o.judgeShard()
		sent += len(o.model.Delivered)
	}
	// For each buffer, a writer can wait to get it and to send it, and a drain thread to pass it on.
	if result.WriterWaits > 2*sent || result.DrainWaits > sent {
		env.Failf("model", "too many waits", "a run of %d buffers counts %d waits of writers and %d of drain threads",
			sent, result.WriterWaits, result.DrainWaits)
	}
	if result.WriterWaits > 0 {
		env.Reach(goalWriterWaits)
	}
	if result.DrainWaits > 0 {
		env.Reach(goalHostRingFull)
	}
}

func (o *shardOracle) judgeShard() {
	if o.in.Stream && len(o.collected) != len(o.model.Delivered) {
		o.env.Failf("model", "wrong buffers", "shard %d sent %d buffers, but the model sends %d", o.index, len(o.collected), len(o.model.Delivered))
	}
	// A slow collector spends part of a silence on its backlog.
	prompt := !o.in.Stream || o.in.CollectMicroseconds == 0
	if o.env.Controlled() && prompt && !o.warned && o.model.LongestSilence > microseconds(o.in.IdleMicroseconds) {
		o.env.Failf("model", "no warning", "shard %d's collector was idle for %v and gave no warning", o.index, o.model.LongestSilence)
	}
}

// keptRecords is a run's result, which belongs to the caller, and a copy of it.
type keptRecords struct{ given, copied []profiler.Record }

func (k *keptRecords) replace(env *seamrun.Env, next []profiler.Record) {
	if !slices.Equal(k.given, k.copied) {
		env.Failf("no-lost-buffer", "two owners", "a later run overwrote the records that Stop had returned")
	}
	k.given, k.copied = next, slices.Clone(next)
}

// explainRecords tells a lost record from a repeated one, and both from a wrong order.
func explainRecords(env *seamrun.Env, got, want []profiler.Record) {
	times := make(map[profiler.Record]int, len(got))
	for _, record := range got {
		times[record]++
	}
	for _, record := range want {
		if times[record] == 0 {
			env.Failf("no-lost-buffer", "lost record", "record %d of shard %d was appended and never collected: %d of %d arrived",
				record.Token, record.Core, len(got), len(want))
		}
		times[record]--
	}
	for _, record := range got {
		if times[record] > 0 {
			env.Failf("no-lost-buffer", "extra record", "record %d of shard %d, run %d, was collected more often than it was appended",
				record.Token, record.Core, record.Task)
		}
	}
	env.Failf("fifo", "records out of order", "records arrived in the order %v, but were appended in the order %v", serials(got), serials(want))
}

func serials(records []profiler.Record) []uint64 {
	tokens := make([]uint64, len(records))
	for index, record := range records {
		tokens[index] = record.Token
	}
	return tokens
}

func now() time.Duration { return time.Duration(seam.Nanotime()) }
