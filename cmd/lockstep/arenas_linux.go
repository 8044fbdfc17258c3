package main

import (
	"math"
	"os"
	"syscall"
)

// glibc reserves 64 MiB of addresses for each thread. Under ulimit -v that soon leaves none for
// another thread, let alone a case. Only a variable that it reads at start-up turns that off, so
// under such a limit the command starts again with the variable, and its children inherit it.
func init() {
	const arenas = "MALLOC_ARENA_MAX"
	var limit syscall.Rlimit
	_, chosen := os.LookupEnv(arenas)
	if chosen || syscall.Getrlimit(syscall.RLIMIT_AS, &limit) != nil || limit.Cur == math.MaxUint64 {
		return
	}
	if self, err := os.Executable(); err == nil {
		_ = syscall.Exec(self, os.Args, append([]string{arenas + "=1"}, os.Environ()...)) // or else go on without
	}
}
