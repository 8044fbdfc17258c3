//go:build !linux

package net

// memoryMakeSocket leaves the file a regular one, since only Linux makes a socket's file without a socket.
func memoryMakeSocket(string) error { return nil }
