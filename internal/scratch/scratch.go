// Package scratch makes temporary folders that do not pile up. Each is locked while
// its process lives, and making one sweeps away those whose processes were killed.
package scratch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

const prefix, lockName = "lockstep-scratch-", ".lock"

// A Folder is a temporary folder. Remove it.
type Folder struct {
	Path string
	lock *flock.Flock
}

// New makes a folder in the system's temporary one.
func New() (*Folder, error) { return NewIn(os.TempDir()) }

// NewIn makes a folder in parent.
func NewIn(parent string) (*Folder, error) {
	sweep(parent)
	for {
		path, err := os.MkdirTemp(parent, prefix)
		if err != nil {
			return nil, err
		}
		folder := at(path)
		_ = folder.lock.Lock() // where the file system has no locks, nobody can sweep the folder either
		// Another process may have swept it before it was locked.
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			return folder, nil
		}
		folder.Remove()
	}
}

func at(path string) *Folder { return &Folder{path, flock.New(filepath.Join(path, lockName))} }

// Remove deletes the folder. What it cannot delete is left for a later sweep.
func (f *Folder) Remove() {
	err := os.RemoveAll(f.Path)
	_ = f.lock.Close()
	if err != nil {
		_ = os.RemoveAll(f.Path) // Windows keeps the lock's file until it is closed
	}
}

func sweep(parent string) {
	entries, _ := os.ReadDir(parent) // making a folder there will name any trouble
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		left := at(filepath.Join(parent, entry.Name()))
		if unused, _ := left.lock.TryLock(); unused {
			left.Remove()
		}
	}
}
