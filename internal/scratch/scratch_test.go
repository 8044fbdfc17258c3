package scratch

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyTheFoldersOfDeadProcessesAreSwept(t *testing.T) {
	root := t.TempDir()
	t.Setenv("TMPDIR", root)
	t.Setenv("TMP", root)
	newFolder := func() *Folder {
		folder, err := New()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(folder.Remove)
		return folder
	}
	inUse, left, foreign := newFolder(), newFolder(), filepath.Join(root, "lockstep-out")
	// A process that dies lets go of its lock.
	if err := errors.Join(left.lock.Unlock(), os.Mkdir(filepath.Join(left.Path, "build"), 0o700), os.Mkdir(foreign, 0o700)); err != nil {
		t.Fatal(err)
	}
	newFolder()
	for path, want := range map[string]bool{inUse.Path: true, left.Path: false, foreign: true} {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s: %v", path, err)
		}
	}
}
