package profiler_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/runtime/profiler"
)

func TestNewNamesWhatIsOutOfRange(t *testing.T) {
	for want, config := range map[string]profiler.Config{
		"Shards -1":             {Shards: -1},
		"Shards 1025":           {Shards: 1025},
		"BufferRecords 1048577": {BufferRecords: 1<<20 + 1},
		"Buffers -2":            {Buffers: -2},
		"DeviceQueue -1":        {DeviceQueue: -1},
		"HostRing 65537":        {HostRing: 1<<16 + 1},
		"IdleWarning -1ns":      {IdleWarning: -1},
	} {
		if _, err := profiler.New(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %s", err, want)
		}
	}
}

func TestNodeIDSaysWhenTheFormatHasNoRoom(t *testing.T) {
	if id, ok := profiler.NodeID(3, 1023); !ok || id != 0x1_0000_0fff {
		t.Errorf("NodeID(3, 1023) = %#x, %t", id, ok)
	}
	for _, pair := range [][2]int{{1 << 22, 0}, {0, 1024}, {0, -1}} {
		if _, ok := profiler.NodeID(uint64(pair[0]), pair[1]); ok {
			t.Errorf("NodeID accepted %v", pair)
		}
	}
}

// sample is a MIX task that waits, through a dummy, for a task of two blocks.
func sample() *profiler.Capture {
	const none, large = profiler.NoKernel, 1<<62 + 1
	return &profiler.Capture{
		Clusters: 2, Schedulers: 2,
		Tasks: []profiler.Task{
			{ID: large, Kernels: [3]int32{0, none, none}, Blocks: 2},
			{ID: 2, Kernels: [3]int32{none, none, none}},
			{ID: 3, Kernels: [3]int32{1, 1, none}, Blocks: 1, SyncStart: true},
		},
		Edges: []profiler.Edge{{From: large, To: 2}, {From: 2, To: 3, Explicit: true}},
		Records: []profiler.Record{
			{Task: 3, Core: 4, Token: 1, Dispatch: 30, Start: 31, End: 40, Finish: 41},
			{Task: 3, Core: 1, Token: 2, Dispatch: 30, Start: 32, End: 42, Finish: 43},
			{Task: large, Core: 1, Token: 1, Dispatch: 1, Start: 2, End: 20, Finish: 21},
			{Task: large, Core: 0, Token: 1, Dispatch: 0, Start: 1, End: 10, Finish: 11},
		},
	}
}

func TestCaptureWritesBothFilesAndNothingElse(t *testing.T) {
	directory := filepath.Join(t.TempDir(), "rank0", "d0")
	if err := sample().Write(directory); err != nil {
		t.Fatal(err)
	}
	want := map[string]string{
		"deps.json": `{"tasks": [
			{"task_id": "4611686018427387905", "kernel_ids": [0,-1,-1], "block_num": 2, "sync_start": false, "args": []},
			{"task_id": "2", "kernel_ids": [-1,-1,-1], "sync_start": false, "args": []},
			{"task_id": "3", "kernel_ids": [1,1,-1], "block_num": 1, "sync_start": true, "args": []}],
			"tensors": [],
			"edges": [{"pred": "4611686018427387905", "succ": "2", "source": "tensormap"}, {"pred": "2", "succ": "3", "source": "explicit"}]}`,
		"chip_swimlane_records.json": `{"chip_swimlane_level": 2, "metadata": {"clock_freq_hz": 1000000000, "num_cores": 6,
			"core_types": ["aic","aic","aiv","aiv","aiv","aiv"], "core_to_thread": [0,1,0,0,1,1]},
			"aicore_tasks": [[0,4611686018427387905,1,1,10], [1,4611686018427387905,1,2,20], [1,3,2,32,42], [4,3,1,31,40]],
			"aicpu_tasks": [[0,1,0,11], [1,1,1,21], [1,2,30,43], [4,1,30,41]]}`,
	}
	if entries, err := os.ReadDir(directory); err != nil || len(entries) != len(want) {
		t.Errorf("the directory holds %v (%v)", entries, err)
	}
	for name, text := range want {
		got, err := os.ReadFile(filepath.Join(directory, name))
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(decode(t, text), decode(t, string(got))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func decode(t *testing.T, text string) (value any) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestBadCaptureIsRefusedBeforeAnythingIsWritten(t *testing.T) {
	for want, spoil := range map[string]func(*profiler.Capture){
		"Clusters 0":       func(c *profiler.Capture) { c.Clusters = 0 },
		"Schedulers 0":     func(c *profiler.Capture) { c.Schedulers = 0 },
		"record 1: Core 6": func(c *profiler.Capture) { c.Records[1].Core = 6 },
	} {
		capture, directory := sample(), filepath.Join(t.TempDir(), "out")
		spoil(capture)
		if err := capture.Write(directory); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %s", err, want)
		}
		if _, err := os.Stat(directory); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("%s: the directory was made", want)
		}
	}
}

func TestFailedWriteLeavesNoTemporaryFile(t *testing.T) {
	directory := t.TempDir()
	if err := os.MkdirAll(filepath.Join(directory, "deps.json", "in the way"), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := sample().Write(directory); err == nil {
		t.Error("Write replaced a directory")
	}
	if entries, _ := os.ReadDir(directory); len(entries) != 1 {
		t.Errorf("the directory holds %v", entries)
	}
}

func BenchmarkAppend(b *testing.B) {
	p, err := profiler.New(profiler.Config{Collect: func(int, []profiler.Record) {}})
	if err != nil {
		b.Fatal(err)
	}
	writer, err := p.Writer(0)
	if err := errors.Join(err, p.Start()); err != nil {
		b.Fatal(err)
	}
	for token := uint64(1); b.Loop(); token++ {
		_ = writer.Append(profiler.Record{Token: token})
	}
	if _, err := p.Stop(); err != nil {
		b.Fatal(err)
	}
}
