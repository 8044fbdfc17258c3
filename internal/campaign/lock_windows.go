package campaign

import (
	"errors"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// lockFolder holds a file that nobody else can open, and that vanishes with this process.
func lockFolder(path string) (unlock func(), err error) {
	name, err := windows.UTF16PtrFromString(filepath.Join(path, ".lock"))
	if err != nil {
		return nil, err
	}
	handle, err := windows.CreateFile(name, windows.GENERIC_WRITE, 0, nil, windows.OPEN_ALWAYS, windows.FILE_FLAG_DELETE_ON_CLOSE, 0)
	if errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
		return nil, errLocked
	} else if err != nil {
		return nil, err
	}
	return func() { _ = windows.CloseHandle(handle) }, nil
}
