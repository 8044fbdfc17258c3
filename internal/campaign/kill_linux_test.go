package campaign

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/search"
)

func waitFor(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until ", what)
		}
	}
}

func TestKilledCampaignLeavesNoChildAndResumes(t *testing.T) {
	kills := 3
	if os.Getenv("LOCKSTEP_LONG") != "" {
		kills = 20
	}
	folder, random := t.TempDir(), rand.New(rand.NewPCG(1, 1))
	var saved []string
	for round := range kills {
		logs := t.TempDir()
		t.Setenv(logVariable, logs)
		t.Setenv(bugVariable, []string{"hang", "wrong", "wrong"}[round%3])
		supervisor := exec.CommandContext(t.Context(), os.Args[0], folder, "supervisor")
		if err := supervisor.Start(); err != nil {
			t.Fatal(err)
		}
		waitFor(t, "a worker runs a case", func() bool { workers, _ := os.ReadDir(logs); return len(workers) > 0 })
		time.Sleep(time.Duration(random.IntN(60)) * time.Millisecond)
		if err := supervisor.Process.Kill(); err != nil {
			t.Fatal(err)
		}
		_ = supervisor.Wait() // It was killed.
		workers, _ := os.ReadDir(logs)
		for _, worker := range workers {
			waitFor(t, "the workers are gone", func() bool {
				status, err := os.ReadFile(filepath.Join("/proc", worker.Name(), "status"))
				return err != nil || strings.Contains(string(status), "zombie")
			})
		}
		mustParse(t, folder)
		for _, path := range saved {
			if _, err := os.Stat(path); err != nil {
				t.Fatal(err)
			}
		}
		saved, _ = filepath.Glob(filepath.Join(folder, casesFolder, "*.json"))
	}
	t.Setenv(bugVariable, "wrong")
	record := mustRun(t, fakeOptions(folder), search.Violated).Shards[0]
	if record.Runs != kills+1 || record.Replayed != len(saved) {
		t.Errorf("after %d kills with %d cases saved: %+v", kills, len(saved), record)
	}
}
