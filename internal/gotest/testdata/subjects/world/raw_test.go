//go:build unix

package world

import (
	"net"
	"os"
	"syscall"
	"testing"
	"time"
)

// gRPC reads like this.
func TestReadingByDescriptor(t *testing.T) {
	streams(t, func(t *testing.T, client, server net.Conn) {
		raw, buffer := must(client.(syscall.Conn).SyscallConn()), make([]byte, 8)
		read := func() (count int, err error) {
			err = raw.Read(func(descriptor uintptr) bool {
				var failure error
				count, failure = syscall.Read(int(descriptor), buffer)
				return failure != syscall.EAGAIN
			})
			return count, err
		}
		client.SetReadDeadline(time.Now().Add(time.Millisecond))
		is(t, second(read()), os.ErrDeadlineExceeded)
		client.SetReadDeadline(time.Time{})
		go func() {
			must(server.(syscall.Conn).SyscallConn()).Write(func(descriptor uintptr) bool {
				return must(syscall.Write(int(descriptor), []byte("x"))) == 1
			})
			server.Close()
		}()
		if first, last := must(read()), must(read()); first != 1 || last != 0 {
			t.Fatal(first, last)
		}
	})
}
