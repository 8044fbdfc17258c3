//go:build !unix

package worker

import "os/exec"

// startGroup has no groups to use here. A worker ends when it sees its input close, but its children may not.
func startGroup(command *exec.Cmd) (kill func(), err error) {
	return func() { _ = command.Process.Kill() }, command.Start() // it may have ended by itself
}

// RunInForeground is Run, since there are no groups here.
func RunInForeground(command *exec.Cmd) error { return Run(command) }
