//go:build amd64 || arm64

package hook

// goroutineIdentity returns the address of the runtime's record of this goroutine.
func goroutineIdentity() uintptr
