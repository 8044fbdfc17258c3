package atomicfile_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/explorer/atomicfile"
)

func TestWriteReplacesAndLeavesNothingElse(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "new")
	path := filepath.Join(folder, "file")
	for _, content := range []string{"the first", "second"} {
		if err := atomicfile.Write(path, []byte(content)); err != nil {
			t.Fatal(err)
		}
		got, _ := os.ReadFile(path)
		if entries, _ := os.ReadDir(folder); string(got) != content || len(entries) != 1 {
			t.Errorf("read %q among %d files, want %q alone", got, len(entries), content)
		}
	}
	for _, bad := range []string{folder, filepath.Join(path, "below")} {
		if err := atomicfile.Write(bad, nil); err == nil || !strings.Contains(err.Error(), bad) {
			t.Errorf("writing %s gave %v", bad, err)
		}
	}
}
