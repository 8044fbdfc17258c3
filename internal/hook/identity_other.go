//go:build !amd64 && !arm64

package hook

import "runtime"

// goroutineIdentity reads the goroutine's number from its stack dump, which is
// slow but needs no assembly.
func goroutineIdentity() uintptr {
	var dump [32]byte
	var number uintptr
	for _, digit := range dump[len("goroutine "):runtime.Stack(dump[:], false)] {
		if digit == ' ' {
			break
		}
		number = number*10 + uintptr(digit-'0')
	}
	return number
}
