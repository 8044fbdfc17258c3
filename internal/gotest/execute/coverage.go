package execute

import (
	"fmt"
	"os"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/worker"
)

// CoverageTo returns a Target's Covered, which adds a line for each new block to a file that
// processes share. It writes at once, so that a crash loses nothing.
func CoverageTo(path string) func(blocks []int) {
	if path == "" {
		return func([]int) {}
	}
	// Opened during a run, the file would be closed with the run's own.
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	known := map[int]bool{}
	return func(blocks []int) {
		var lines []byte
		for _, block := range blocks {
			if !known[block] {
				known[block], lines = true, fmt.Appendln(lines, block)
			}
		}
		if err == nil && len(lines) > 0 {
			_, err = file.Write(lines)
		}
		if err != nil {
			worker.Abandon(search.Result{Reason: "cannot record coverage: " + err.Error()})
		}
	}
}
