package syscall

import (
	"internal/abi"
	"runtime"
	"unsafe"
)

// LockstepFirstSocket is the first of the descriptors that stand for sockets in memory.
const LockstepFirstSocket = 1 << 30

const lockstepMostSockets = 1 << 20

// LockstepTransfer is Read and Write for those. Package net sets it.
var LockstepTransfer func(descriptor int, buffer []byte, writes bool) (int, error)

//go:nosplit
func lockstepIsSocket(descriptor uintptr) bool {
	return descriptor-LockstepFirstSocket < lockstepMostSockets && runtime.LockstepOn()
}

func lockstepHide(buffer []byte) []byte { return *(*[]byte)(abi.NoEscape(unsafe.Pointer(&buffer))) }
