package testmain

import (
	"fmt"
	"os"
	"path"
	"strings"

	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/explain"
)

// raceFrames is how many of the program's frames are shown for each access.
const raceFrames = 3

// raceReport gives the two accesses of the race detector's first report, without
// the explorer's frames. It is empty if there was none.
func raceReport() string {
	log, err := os.ReadFile(fmt.Sprintf("%s.%d", job.RaceLog, os.Getpid()))
	if err != nil {
		return ""
	}
	_, report, _ := strings.Cut(string(log), "WARNING: DATA RACE\n")
	var text strings.Builder
	paragraphs := strings.SplitN(report, "\n\n", 3)
	for _, paragraph := range paragraphs[:min(2, len(paragraphs))] {
		lines := strings.Split(paragraph, "\n")
		access, _, _ := strings.Cut(lines[0], " at 0x")
		fmt.Fprintf(&text, "  %s:\n", strings.ToLower(access))
		for i, shown := 1, 0; i+1 < len(lines) && shown < raceFrames; i += 2 {
			function := strings.TrimSpace(lines[i])
			if place, _, _ := strings.Cut(strings.TrimSpace(lines[i+1]), " +0x"); !strings.HasPrefix(function, "lockstep.invalid/") {
				fmt.Fprintf(&text, "    %s  %s\n", explain.Printable(path.Base(place)), explain.Printable(explorer.FunctionName(function)))
				shown++
			}
		}
	}
	return text.String()
}
