package atomicfile_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/atomicfile"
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

func TestCheckFolderAgreesWithWriteAndLeavesNothing(t *testing.T) {
	root := t.TempDir()
	if err := atomicfile.CheckFolder(filepath.Join(root, "new", "deeper")); err != nil {
		t.Fatal(err)
	}
	if entries, _ := os.ReadDir(root); len(entries) != 0 {
		t.Errorf("left %v", entries)
	}
	file := filepath.Join(root, "file")
	if err := atomicfile.Write(file, nil); err != nil {
		t.Fatal(err)
	}
	bad := []string{file, filepath.Join(file, "below"), filepath.Join(root, strings.Repeat("long", 100))}
	if dangling := filepath.Join(root, "link"); os.Symlink("absent", dangling) == nil {
		bad = append(bad, dangling)
	}
	for _, folder := range bad {
		if err := atomicfile.CheckFolder(folder); err == nil || !strings.Contains(err.Error(), folder) {
			t.Errorf("checking %s gave %v", folder, err)
		}
	}
}
