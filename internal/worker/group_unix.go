//go:build unix

package worker

import (
	"errors"
	"io/fs"
	"os/exec"
	"sync"
	"syscall"
)

// startGroup starts a command in a new process group, and returns how to kill the group.
//
// The group's leader is a guard that waits on a pipe from this process and then kills the group.
// So the group also ends when this process is itself killed. In an image that has no shell there
// is no guard, and a worker ends when it sees its input close.
func startGroup(command *exec.Cmd) (kill func(), err error) {
	guard := exec.Command("/bin/sh", "-c", "trap '' HUP INT TERM; read line; kill -s KILL 0")
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := guard.StdinPipe(); err != nil {
		return nil, err
	}
	killGroup := func() {}
	switch err := guard.Start(); {
	case err == nil:
		command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: guard.Process.Pid}
		// The guard is reaped only after the signal, so the group's number cannot have been reused.
		killGroup = sync.OnceFunc(func() {
			_ = syscall.Kill(-guard.Process.Pid, syscall.SIGKILL)
			_ = guard.Wait()
		})
	case !errors.Is(err, fs.ErrNotExist):
		return nil, err
	}
	if err := command.Start(); err != nil {
		killGroup()
		return nil, err
	}
	return func() {
		killGroup()
		_ = command.Process.Kill() // in case it left the group
	}, nil
}
