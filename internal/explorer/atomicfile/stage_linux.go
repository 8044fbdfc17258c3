package atomicfile

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"unsafe"
)

// stageUnnamed fills a file that has no name, and only then gives it a
// temporary one, so that a kill leaves no partial file behind. It reports false
// on any failure, since not every file system can do this.
func stageUnnamed(path string, data []byte) (string, bool) {
	const openUnnamed, currentFolder, followLinks = 0x400000 | syscall.O_DIRECTORY, ^uintptr(99), 0x400
	file, err := os.OpenFile(filepath.Dir(path), os.O_WRONLY|openUnnamed, 0o600)
	if err != nil {
		return "", false
	}
	defer func() { _ = file.Close() }() // fill has synced it
	name := filepath.Join(filepath.Dir(path), fmt.Sprintf(".%s.%d.tmp", filepath.Base(path), rand.Uint32()))
	from, fromErr := syscall.BytePtrFromString(fmt.Sprint("/proc/self/fd/", file.Fd()))
	to, toErr := syscall.BytePtrFromString(name)
	if fromErr != nil || toErr != nil || fill(file, data) != nil {
		return "", false
	}
	_, _, errno := syscall.Syscall6(syscall.SYS_LINKAT, currentFolder, uintptr(unsafe.Pointer(from)), currentFolder, uintptr(unsafe.Pointer(to)), followLinks, 0)
	return name, errno == 0
}
