package syscall

import "runtime"

// lockstepGuard stops system calls that would reach beyond the process. Package net makes none of them in a run.
//
//go:nosplit
func lockstepGuard(trap, first uintptr) {
	if !runtime.LockstepOn() {
		return
	}
	if lockstepIsSocket(first) {
		runtime.LockstepEscape("makes a system call on the descriptor of a socket")
	}
	switch trap {
	case SYS_SOCKET:
		if first != AF_NETLINK { // that only lists the machine's interfaces
			runtime.LockstepEscape("opens a socket by a system call")
		}
	case SYS_KILL, SYS_TKILL, SYS_TGKILL:
		runtime.LockstepEscape("sends a signal")
	case SYS_EXECVE, SYS_CLONE:
		runtime.LockstepEscape("starts a process")
	}
}
