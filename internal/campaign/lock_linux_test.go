package campaign

import (
	"errors"
	"os"
	"syscall"
	"testing"
)

// The first release locks a folder by calling flock on the folder itself.
func TestTheLockExcludesTheReleaseBothWays(t *testing.T) {
	path := t.TempDir()
	release, err := os.Open(path)
	must(t, err)
	defer func() { _ = release.Close() }()
	lockAsRelease := func() error { return syscall.Flock(int(release.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) }

	unlock, err := lockFolder(path)
	must(t, err)
	if err := lockAsRelease(); !errors.Is(err, syscall.EWOULDBLOCK) {
		t.Errorf("the release's lock: got %v", err)
	}
	unlock()
	must(t, lockAsRelease())
	if _, err := lockFolder(path); !errors.Is(err, errLocked) {
		t.Errorf("while the release has the folder: got %v", err)
	}
}
