//go:build unix

package worker

import (
	"errors"
	"io/fs"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
)

// startGuard starts a shell that waits on a pipe from this process, and then kills victim: a process,
// or "0" for the guard's own new group. So the victim also ends when this process is itself killed.
// An image that has no shell gets no guard, and there a worker ends when it sees its input close.
func startGuard(victim string) (group int, killGroup func(), err error) {
	guard := exec.Command("/bin/sh", "-c", "trap '' HUP INT TERM; read line; kill -s KILL "+victim)
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := guard.StdinPipe(); err != nil {
		return 0, nil, err
	}
	if err := guard.Start(); errors.Is(err, fs.ErrNotExist) {
		return 0, func() {}, nil
	} else if err != nil {
		return 0, nil, err
	}
	// The guard is reaped only after the signal, so the group's number cannot have been reused.
	return guard.Process.Pid, sync.OnceFunc(func() {
		_ = syscall.Kill(-guard.Process.Pid, syscall.SIGKILL)
		_ = guard.Wait()
	}), nil
}

// startGroup starts a command in a new, guarded process group, and returns how to kill the group.
func startGroup(command *exec.Cmd) (kill func(), err error) {
	group, killGroup, err := startGuard("0")
	if err != nil {
		return nil, err
	}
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

// RunInForeground is Run for a command that writes to the terminal, and so must stay in this process's group.
// Only the command itself is guarded, so it has to supervise its own children.
func RunInForeground(command *exec.Cmd) error {
	if err := command.Start(); err != nil {
		return err
	}
	if _, dismiss, err := startGuard(strconv.Itoa(command.Process.Pid)); err == nil { // unguarded, it still ends
		defer dismiss()
	}
	return command.Wait()
}
