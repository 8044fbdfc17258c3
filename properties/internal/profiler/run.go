package profiler

import (
	"errors"
	"strconv"
	"time"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/properties/internal/misuse"
	"github.com/lockstep/lockstep/runtime/profiler"
	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/seam/sync"
)

// A session is one profiler, through all the runs of a case.
type session struct {
	env      *seamrun.Env
	in       *Input
	profiler *profiler.Profiler
	writers  []*profiler.Writer
	shards   []*shardOracle // of the current run
	previous keptRecords
}

// Run implements [seamrun.Input].
func (in *Input) Run(env *seamrun.Env) {
	s := &session{env: env, in: in}
	if in.Misuse {
		misuse.Require(env, profiler.New, nil, []profiler.Config{
			{Shards: -1}, {Shards: 1<<10 + 1}, {BufferRecords: -1}, {BufferRecords: 1<<20 + 1}, {Buffers: -1}, {Buffers: 1<<16 + 1, DeviceQueue: 1},
			{DeviceQueue: -1}, {DeviceQueue: 1<<16 + 1}, {HostRing: -1}, {HostRing: 1<<16 + 1}, {IdleWarning: -1},
		}...)
	}
	s.open()
	for number, script := range in.runs() {
		if number > 0 {
			env.Reach(goalSecondRun)
		}
		s.run(number, script)
	}
}

func (s *session) open() {
	config := profiler.Config{
		Shards: s.in.Shards, BufferRecords: s.in.BufferRecords, Buffers: s.in.Buffers,
		DeviceQueue: s.in.DeviceQueue, HostRing: s.in.HostRing, IdleWarning: microseconds(s.in.IdleMicroseconds),
		Warn: func(shard int) { s.shards[shard].warn() },
	}
	if s.in.Stream {
		config.Collect = func(shard int, records []profiler.Record) { s.shards[shard].collect(records) }
	}
	var err error
	s.profiler, err = profiler.New(config)
	expect(s.env, "New", err, nil)
	for shard := -1; shard <= s.in.Shards; shard++ {
		writer, err := s.profiler.Writer(shard)
		if exists := shard >= 0 && shard < s.in.Shards; exists != (err == nil) {
			s.env.Failf("bounds", "shard index", "Writer(%d) of %d shards returned the error %v", shard, s.in.Shards, err)
		} else if exists {
			s.writers = append(s.writers, writer)
		}
	}
}

func (s *session) run(number int, script []Operation) {
	s.shards = make([]*shardOracle, s.in.Shards)
	for shard := range s.shards {
		s.shards[shard] = newShardOracle(s.env, s.in, number, shard, script)
	}
	expect(s.env, "Start", s.profiler.Start(), nil)
	expect(s.env, "a second Start", s.profiler.Start(), profiler.ErrRunning)

	// The caller writes shard 0 itself, so that Stop can follow its last record at once.
	var writers sync.WaitGroup
	for shard := 1; shard < s.in.Shards; shard++ {
		writers.Add(1)
		seam.Go("writer "+strconv.Itoa(shard), func() {
			s.write(s.shards[shard])
			writers.Done()
		})
	}
	s.write(s.shards[0])
	if s.in.Shards > 1 {
		writers.Wait()
	}

	s.env.Notef("stops the profiler")
	result, err := s.profiler.Stop()
	judgeRun(s.env, s.shards, result, err)
	s.previous.replace(s.env, result.Records)
	_, err = s.profiler.Stop()
	expect(s.env, "a second Stop", err, profiler.ErrNotRunning)
	expect(s.env, "Append after Stop", s.writers[0].Append(profiler.Record{}), profiler.ErrNotRunning)
}

func (s *session) write(shard *shardOracle) {
	writer, serial := s.writers[shard.index], 0
	for _, operation := range shard.script {
		switch operation.Kind {
		case Flush:
			writer.Flush()
		case Pause:
			seam.Sleep(microseconds(operation.Microseconds))
		default:
			for range operation.Records {
				serial++
				if s.env.Tracing() {
					s.env.Notef("appends record %d", serial)
				}
				expect(s.env, "Append", writer.Append(shard.record(serial)), nil)
				s.env.Progress() // each record is progress, however long the burst
			}
		}
	}
}

func expect(env *seamrun.Env, call string, got, want error) {
	if !errors.Is(got, want) {
		env.Failf("model", "wrong error", "%s returned %v, but the model returns %v", call, got, want)
	}
}

func microseconds(count int) time.Duration { return time.Duration(count) * time.Microsecond }
