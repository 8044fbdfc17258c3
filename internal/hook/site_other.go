//go:build !amd64

package hook

import "runtime"

// Site returns a hash of the innermost return addresses, which tells call sites
// apart within one process.
func Site() uintptr {
	var callers [5]uintptr
	var hash uintptr
	for _, caller := range callers[:runtime.Callers(3, callers[:])] {
		hash = hash*16777619 + caller
	}
	return hash
}
