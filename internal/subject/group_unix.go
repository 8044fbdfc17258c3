//go:build unix

package subject

import (
	"os/exec"
	"sync"
	"syscall"
)

func shell(commandLine string) *exec.Cmd { return exec.Command("/bin/sh", "-c", commandLine) }

// startGroup starts a command in a new process group, and returns how to kill the group.
//
// The group's leader is a guard that waits on a pipe from this process and then
// kills the group. So the group also ends when this process is itself killed.
func startGroup(command *exec.Cmd) (kill func(), err error) {
	guard := shell("trap '' HUP INT TERM; read line; kill -s KILL 0")
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := guard.StdinPipe(); err != nil {
		return nil, err
	}
	if err := guard.Start(); err != nil {
		return nil, err
	}
	group := guard.Process.Pid
	// The guard is reaped only after the signal, so the group's number cannot have been reused.
	killGroup := sync.OnceFunc(func() {
		_ = syscall.Kill(-group, syscall.SIGKILL)
		_ = guard.Wait()
	})
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	if err := command.Start(); err != nil {
		killGroup()
		return nil, err
	}
	return func() {
		killGroup()
		_ = command.Process.Kill() // in case it left the group
	}, nil
}
