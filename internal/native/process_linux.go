package native

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/lockstep/lockstep/internal/worker"
)

// whereSignal is kWhereSignal of cpp/server.cpp.
const whereSignal = unix.SIGSTKFLT

func supported() error { return nil }

// openChannel makes the shared memory, and the file for what the program prints.
func (p *process) openChannel() (channel *os.File, err error) {
	memoryFile := func(name string) *os.File {
		descriptor, createErr := unix.MemfdCreate(name, unix.MFD_CLOEXEC)
		err = errors.Join(err, createErr)
		return os.NewFile(uintptr(descriptor), name)
	}
	channel, p.output = memoryFile("lockstep-channel"), memoryFile("lockstep-output")
	if err != nil {
		return nil, err
	}
	_, err = unix.FcntlInt(p.output.Fd(), unix.F_SETFL, unix.O_APPEND) // the program cuts it short before each run
	size := int(unsafe.Sizeof(shared{}))
	if err = errors.Join(err, channel.Truncate(int64(size))); err != nil {
		return nil, errors.Join(err, channel.Close(), p.output.Close())
	}
	mapped, err := unix.Mmap(int(channel.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, errors.Join(err, channel.Close(), p.output.Close())
	}
	p.shared, p.unmap = (*shared)(unsafe.Pointer(&mapped[0])), func() { _ = unix.Munmap(mapped) }
	return channel, nil
}

// runAtFixedAddresses runs a command without address randomization, where the system allows that, since a
// program that hashes a pointer would take other steps in a replay. It uses up the goroutine's thread.
func runAtFixedAddresses(command *exec.Cmd) error {
	const query, noRandomAddresses = 0xffffffff, 0x40000
	runtime.LockOSThread()
	if current, _, failure := unix.RawSyscall(unix.SYS_PERSONALITY, query, 0, 0); failure == 0 {
		_, _, _ = unix.RawSyscall(unix.SYS_PERSONALITY, current|noRandomAddresses, 0, 0)
	}
	return worker.Run(command)
}

const futexWait, futexWake = 0, 1

func (p *process) wake() {
	_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(&p.turn)), futexWake, 2)
}

// sleep waits for the program's turn to end, and reports false if the whole time passes.
func (p *process) sleep(longest time.Duration) bool {
	timeout := unix.NsecToTimespec(int64(longest))
	_, _, failure := unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(&p.turn)), futexWait, programSide,
		uintptr(unsafe.Pointer(&timeout)), 0, 0)
	return failure != unix.ETIMEDOUT
}

func (p *process) askWhere() {
	if pid := int(p.process.Load()); pid > 0 {
		_ = unix.Tgkill(pid, pid, whereSignal) // if it has ended, that shows anyway
	}
}

// isAsleep reports whether the run is waiting in a system call.
func (p *process) isAsleep() bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.process.Load())) // without /proc it is given longer
	return strings.Contains(string(status), ") S ")
}

func signalName(number int) string { return unix.SignalName(syscall.Signal(number)) }
