//go:build !amd64

package hook

import "runtime"

var origin, _, _, _ = runtime.Caller(0)

// Site returns a hash of the innermost return addresses, which tells call sites
// apart within one build, wherever that is loaded.
func Site() uintptr {
	var callers [5]uintptr
	var hash uintptr
	for _, caller := range callers[:runtime.Callers(3, callers[:])] {
		hash = hash*16777619 + caller - origin
	}
	return hash
}
