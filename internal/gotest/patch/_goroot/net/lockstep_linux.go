package net

import "syscall"

// memoryMakeSocket gives an empty file the mode of a socket.
func memoryMakeSocket(path string) error {
	if err := syscall.Unlink(path); err != nil {
		return err
	}
	return syscall.Mknod(path, syscall.S_IFSOCK|0o755, 0)
}
