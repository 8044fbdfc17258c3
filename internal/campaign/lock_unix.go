//go:build unix

package campaign

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// lockFolder locks the folder itself, so that a killed run leaves no lock file
// behind. Where the file system cannot lock, as on some NFS mounts, it goes without.
func lockFolder(path string) (unlock func(), err error) {
	folder, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	unlock = func() { _ = folder.Close() }
	// A run that was just killed may take a moment to let go.
	const attempts, pause = 10, 50 * time.Millisecond
	for range attempts {
		if !errors.Is(unix.Flock(int(folder.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
			return unlock, nil
		}
		time.Sleep(pause)
	}
	unlock()
	return nil, errLocked
}
