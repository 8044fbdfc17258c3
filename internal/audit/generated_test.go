package audit

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/runtime/profiler"
)

// generate simulates a correct run of a random graph on 72 cores, with ten edges to three tasks.
func generate(tasks int) *profiler.Capture {
	const clusters, firstID = 24, 1 << 62
	random := rand.New(rand.NewPCG(1, 2))
	made := &profiler.Capture{Clusters: clusters, Schedulers: 3}
	ends := make([]int64, tasks)
	var latest [3 * clusters]profiler.Record
	for index := range tasks {
		task := profiler.Task{ID: firstID + uint64(index), Kernels: [3]int32{-1, -1, -1}, Blocks: 1 + random.IntN(2)}
		var ready int64
		for index > 0 && len(made.Edges) < (index+1)*10/3 {
			from := index - 1 - random.IntN(min(index, 500))
			made.Edges = append(made.Edges, profiler.Edge{From: firstID + uint64(from), To: task.ID})
			ready = max(ready, ends[from])
		}
		ends[index] = ready
		if lane := random.IntN(4); lane < 3 {
			task.Kernels[lane] = 1
			for range task.Blocks {
				core := random.IntN(clusters) + lane*clusters
				start := max(ready, latest[core].End)
				end := start + 1 + random.Int64N(100)
				latest[core] = profiler.Record{
					Task: task.ID, Token: latest[core].Token + 1, Core: int32(core),
					Start: start, End: end, Finish: end + 9,
				}
				made.Records = append(made.Records, latest[core])
				ends[index] = max(ends[index], end)
			}
		}
		made.Tasks = append(made.Tasks, task)
	}
	return made
}

func write(t testing.TB, made *profiler.Capture) string {
	t.Helper()
	folder := t.TempDir()
	if err := made.Write(folder); err != nil {
		t.Fatal(err)
	}
	return folder
}

func mustHold(t testing.TB, folder string) Device {
	t.Helper()
	report := Run([]string{folder}, 0)
	if report.Verdict != search.Held || len(report.Devices[0].Notes) > 0 {
		t.Fatalf("got %s", report)
	}
	return report.Devices[0]
}

func TestGeneratedCaptureHolds(t *testing.T) {
	made := generate(2000)
	if device := mustHold(t, write(t, made)); device.Tasks != 2000 || device.Rows != len(made.Records) {
		t.Errorf("read %d tasks and %d rows, want 2000 and %d", device.Tasks, device.Rows, len(made.Records))
	}
}

func BenchmarkAudit(b *testing.B) {
	for _, tasks := range []int{30_000, 300_000} {
		b.Run(fmt.Sprint(tasks), func(b *testing.B) {
			folder := write(b, generate(tasks))
			b.ReportAllocs()
			for b.Loop() {
				mustHold(b, folder)
			}
		})
	}
}
