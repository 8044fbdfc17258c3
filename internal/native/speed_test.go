package native

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/lockstep/lockstep/internal/search/strategy"
)

// BenchmarkSchedule compares a schedule of a small test with starting a process: under lockstep, and built as usual.
func BenchmarkSchedule(b *testing.B) {
	const source = "../../examples/cpp/handoff.cpp"
	running := &target{input: Input{Program: build(b, *gcc, "-O1", source)}}
	defer running.Close()
	for _, way := range []string{"forked", "process"} {
		b.Run(way, func(b *testing.B) {
			portfolio := strategy.NewPortfolio(1)
			for b.Loop() {
				portfolio.Learn(new(running.Run(b.Context(), &running.input, portfolio.Next())))
				if way == "process" {
					running.Close()
				}
			}
		})
	}
	plain := filepath.Join(b.TempDir(), "plain")
	if output, err := exec.CommandContext(b.Context(), *gcc, "-O1", "-o", plain, source).CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	b.Run("plain", func(b *testing.B) {
		for b.Loop() {
			if err := exec.CommandContext(b.Context(), plain).Run(); err != nil {
				b.Fatal(err)
			}
		}
	})
}
