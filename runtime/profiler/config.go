package profiler

import (
	"cmp"
	"fmt"
	"log/slog"
	"time"
)

// Config sizes a [Profiler]. A zero field takes its default.
type Config struct {
	// Shards is the number of writers, from 1 (the default) to 1,024.
	Shards int
	// BufferRecords is the number of records in a buffer: 1,024 by default, at most 2^20.
	BufferRecords int
	// Buffers is the most buffers that a shard may have: 16 by default, at most 2^16.
	// They are made when first needed.
	Buffers int
	// DeviceQueue is the capacity of a shard's device-ready queue: Buffers by default, at most 2^16.
	DeviceQueue int
	// HostRing is the capacity of a shard's host-ready ring: 8 by default, at most 2^16.
	HostRing int
	// IdleWarning is how long a collector waits for a buffer before it calls
	// Warn: 30 s by default. It warns at most once a run, and goes on waiting.
	IdleWarning time.Duration
	// Warn is called on the idle collector's goroutine. The default logs through log/slog.
	Warn func(shard int)
	// Collect, if set, receives the records in place of [Result.Records], so
	// that memory stays flat. It is called on the shard's collector goroutine,
	// in order, and must not keep the slice.
	Collect func(shard int, records []Record)
}

// resolved returns c with its defaults filled in, or names a field out of range.
func (c Config) resolved() (Config, error) {
	c.Shards = cmp.Or(c.Shards, 1)
	c.BufferRecords = cmp.Or(c.BufferRecords, 1024)
	c.Buffers = cmp.Or(c.Buffers, 16)
	c.DeviceQueue = cmp.Or(c.DeviceQueue, c.Buffers)
	c.HostRing = cmp.Or(c.HostRing, 8)
	c.IdleWarning = cmp.Or(c.IdleWarning, 30*time.Second)
	if c.Warn == nil {
		c.Warn = logIdle
	}
	for _, field := range [...]struct {
		name        string
		value, most int
	}{
		{"Shards", c.Shards, 1 << 10},
		{"BufferRecords", c.BufferRecords, 1 << 20},
		{"Buffers", c.Buffers, 1 << 16},
		{"DeviceQueue", c.DeviceQueue, 1 << 16},
		{"HostRing", c.HostRing, 1 << 16},
	} {
		if field.value < 1 || field.value > field.most {
			return c, fmt.Errorf("profiler: %s %d is outside 1 to %d", field.name, field.value, field.most)
		}
	}
	if c.IdleWarning < 0 {
		return c, fmt.Errorf("profiler: IdleWarning %v is negative", c.IdleWarning)
	}
	return c, nil
}

func logIdle(shard int) {
	slog.Warn("profiler: the collector is idle, and still waiting", "shard", shard)
}
