// Package tether ties the life of a child process to that of its parent.
package tether

import "os/exec"

// Tie has the kernel kill command when this process dies, even by SIGKILL.
// Only Linux can; elsewhere it does nothing. Call it before command starts.
func Tie(command *exec.Cmd) { tie(command) }
