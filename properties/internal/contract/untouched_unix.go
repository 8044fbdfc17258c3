//go:build unix

package contract

import "syscall"

// untouched returns memory that nothing may use. Go would clear its own, which takes a second and makes it resident.
func untouched(size int) (memory []byte, release func(), err error) {
	memory, err = syscall.Mmap(-1, 0, size, syscall.PROT_NONE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	return memory, func() { _ = syscall.Munmap(memory) }, err // it fails only for what is not mapped
}
