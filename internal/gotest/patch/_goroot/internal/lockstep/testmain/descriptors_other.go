//go:build !linux

package testmain

// Elsewhere each run has its own process.

func openDescriptors() []int { return nil }
func closeDescriptor(int)    {}
