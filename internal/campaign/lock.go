package campaign

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

var errLocked = errors.New("another lockstep is using this folder")

// lockFolder keeps other processes out of a folder. What it locks is part of the folder's format, since every
// version must lock the same thing: the folder itself, or on Windows, which cannot lock one, a file in it.
// Where the file system has no locks, as on some NFS mounts, it goes without.
func lockFolder(path string) (unlock func(), err error) {
	const windows = runtime.GOOS == "windows"
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	if windows {
		lock = flock.New(filepath.Join(path, ".lock"))
	}
	// A run that was just killed may take a moment to let go.
	ctx, cancel := context.WithTimeout(context.Background(), 500*time.Millisecond)
	defer cancel()
	locked, err := lock.TryLock()
	if !locked && err == nil {
		_, err = lock.TryLockContext(ctx, 50*time.Millisecond)
	}
	// On Windows, the first release locks the file by letting nobody else open it.
	const sharingViolation = syscall.Errno(32)
	if errors.Is(err, context.DeadlineExceeded) || windows && errors.Is(err, sharingViolation) {
		return nil, errLocked
	}
	// Where NFS refuses a lock, flock tries to open the folder for writing, which fails with EISDIR.
	if _, cannotOpen := errors.AsType[*fs.PathError](err); cannotOpen && !errors.Is(err, syscall.EISDIR) {
		return nil, err
	}
	return func() {
		_ = lock.Unlock() // The lock ends with the process in any case.
		if windows {
			_ = os.Remove(lock.Path()) // This fails, as it should, if another process has opened the file since.
		}
	}, nil
}
