// Package outside has tests that leave lockstep's control. None may run under plain go test, but for those
// that lockstep runs so itself: the addresses are only ever looked at.
package outside

import (
	"bytes"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

func TestProcess(t *testing.T) {
	exec.Command(os.Args[0]).Run() // want inconclusive: starts a process
}

func TestSignal(t *testing.T) {
	self, _ := os.FindProcess(os.Getpid())
	self.Signal(syscall.Signal(0)) // want inconclusive: sends a signal
}

func TestSocketBySystemCall(t *testing.T) {
	syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0) // want inconclusive: opens a socket
}

// The handler is given the address, and the goroutine that asks has none of the test's code on its stack.
func TestBeyondLoopback(t *testing.T) {
	transport := &http.Transport{DialContext: (&net.Dialer{Control: refuse}).DialContext}
	(&http.Client{Transport: transport}).Get("http://192.0.2.1/") // want inconclusive: dials 192.0.2.1:80, beyond loopback
}

// refuse would keep the dial in the process even if lockstep did not.
func refuse(string, string, syscall.RawConn) error { return syscall.EPERM }

func TestAServerThatIsNotThere(t *testing.T) {
	_, err := net.Dial("unix", "absent.socket") // want inconclusive: where it has not listened
	if err != nil {
		t.Fatal(err)
	}
}

func TestWaitingForAFinalizer(t *testing.T) {
	done := make(chan bool)
	runtime.SetFinalizer(new([64]byte), func(*[64]byte) { close(done) })
	runtime.GC() // want inconclusive: after setting a finalizer
	<-done
}

func TestSubtestsBesideAProcess(t *testing.T) {
	t.Run("process", TestProcess)
	t.Run("fine", func(t *testing.T) {}) // want unplaced inconclusive: the rest of the test held
}

func TestAProcessHidesNoSibling(t *testing.T) {
	t.Run("process", TestProcess)
	t.Run("lost update", func(t *testing.T) {
		var count atomic.Int32
		var group sync.WaitGroup
		for range 2 {
			group.Go(func() { count.Store(count.Load() + 1) })
		}
		if group.Wait(); count.Load() != 2 {
			t.Fatal("lost") // want violated: TestAProcessHidesNoSibling/lost_update
		}
	})
}

func TestOnlyUnderLockstep(t *testing.T) {
	go func() {}()
	dump := make([]byte, 1<<16)
	if bytes.Contains(dump[:runtime.Stack(dump, true)], []byte("runtime.LockstepMain")) {
		t.Fatal("it can tell") // want inconclusive: yet passes under plain go test
	}
}

// These two would spoil each other if they ran at once.
func TestOneFileOfThePackage(t *testing.T)     { useFile(t) }
func TestTheSameFileOfThePackage(t *testing.T) { useFile(t) }

func useFile(t *testing.T) {
	go func() {}()
	path := os.Getenv("SHARED_FILE")
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	file.Close()
	os.Remove(path)
}
