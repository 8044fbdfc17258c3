package profiler

import (
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search/strategy"
	"github.com/lockstep/lockstep/runtime/profiler"
	"github.com/lockstep/lockstep/runtime/seam"
)

func twoBuffers() *Input {
	return &Input{
		Shards: 1, BufferRecords: 2, Buffers: 1, DeviceQueue: 1, HostRing: 1, IdleMicroseconds: 2, Stream: true,
		Script: []Operation{{Kind: Append, Records: 3}},
	}
}

// deliver plays a collector that receives the given buffers of record numbers, and then stops.
func deliver(o *shardOracle, stopError error, buffers ...[]int) {
	for _, serials := range buffers {
		var records []profiler.Record
		for _, serial := range serials {
			records = append(records, o.record(serial))
		}
		o.collect(records)
	}
	judgeRun(o.env, []*shardOracle{o}, profiler.Result{}, stopError)
}

func TestEachOracleFails(t *testing.T) {
	var runner seamrun.Runner
	defer runner.Close()
	first, second := []int{1, 2}, []int{3}
	for _, test := range []struct {
		want string
		play func(*shardOracle)
	}{
		{": ", func(o *shardOracle) { deliver(o, nil, first, second) }},
		{"no-lost-buffer: lost record", func(o *shardOracle) { deliver(o, nil, first) }},
		{"no-lost-buffer: extra record", func(o *shardOracle) { deliver(o, nil, first, second, second) }},
		{"fifo: records out of order", func(o *shardOracle) { deliver(o, nil, second, first) }},
		{"model: wrong buffers", func(o *shardOracle) { deliver(o, nil, []int{1, 2, 3}) }},
		{"quiet: not reconciled", func(o *shardOracle) { deliver(o, profiler.ErrLost, first, second) }},
		{"no-lost-buffer: two owners", func(o *shardOracle) {
			buffer := []profiler.Record{o.record(1)}
			o.hold = func(time.Duration) { buffer[0] = o.record(2) }
			o.collect(buffer)
		}},
		{"no-lost-buffer: two owners", func(o *shardOracle) {
			var kept keptRecords
			records := []profiler.Record{o.record(1)}
			kept.replace(o.env, records)
			kept.replace(o.env, append(records[:0], o.record(2)))
		}},
		{"model: too many waits", func(o *shardOracle) { judgeRun(o.env, nil, profiler.Result{DrainWaits: 1}, nil) }},
		{"model: early warning", func(o *shardOracle) { o.warn() }},
		{"model: warned twice", func(o *shardOracle) { seam.Sleep(time.Second); o.warn(); o.warn() }},
		{"model: no warning", func(o *shardOracle) { o.model.Pause(time.Second); deliver(o, nil, first, second) }},
		{"model: wrong error", func(o *shardOracle) { expect(o.env, "Stop", nil, profiler.ErrNotRunning) }},
	} {
		got := runner.Run(seamrun.Config{}, strategy.NewRandom(1), func(env *seamrun.Env) {
			in := twoBuffers()
			test.play(newShardOracle(env, in, 0, 0, in.Script))
		}).Violation
		if got.String() != test.want {
			t.Errorf("want %s, got %s: %s", test.want, got, got.Message)
		}
	}
}

func TestEditedCasesAreRefusedByName(t *testing.T) {
	for want, edit := range map[string]func(*Input){
		"host_ring is 0":           func(in *Input) { in.HostRing = 0 },
		"script[0]: records is -1": func(in *Input) { in.Script[0].Records = -1 },
		"script[0]: kind is 4":     func(in *Input) { in.Script[0].Kind = Restart + 1 },
	} {
		in := twoBuffers()
		edit(in)
		if err := in.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
