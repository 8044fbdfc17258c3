// Package world has tests of files, pipes and networks that pass both under go test and under lockstep.
package world

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"testing"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

func second[T any](_ T, err error) error { return err }

func connect(t *testing.T, network, address string) (client, server net.Conn) {
	listener := must(net.Listen(network, address))
	defer listener.Close()
	client = must(net.Dial(network, listener.Addr().String()))
	server = must(listener.Accept())
	t.Cleanup(func() {
		client.Close()
		server.Close()
	})
	return client, server
}

func streams(t *testing.T, test func(t *testing.T, client, server net.Conn)) {
	for _, network := range []string{"tcp", "unix"} {
		t.Run(network, func(t *testing.T) {
			address := "127.0.0.1:0"
			if network == "unix" {
				address = filepath.Join(t.TempDir(), "s")
			}
			client, server := connect(t, network, address)
			test(t, client, server)
		})
	}
}

func TestHalfClose(t *testing.T) {
	streams(t, func(t *testing.T, client, server net.Conn) {
		go func() {
			io.Copy(server, server)
			server.Close()
		}()
		buffers := net.Buffers{[]byte("he"), []byte("llo")}
		must(buffers.WriteTo(client))
		client.(interface{ CloseWrite() error }).CloseWrite()
		is(t, second(client.Write([]byte("x"))), syscall.EPIPE)
		if echoed := must(io.ReadAll(client)); string(echoed) != "hello" {
			t.Fatal(string(echoed))
		}
	})
}

func TestDeadlines(t *testing.T) {
	streams(t, func(t *testing.T, client, server net.Conn) {
		began := time.Now()
		client.SetReadDeadline(began.Add(5 * time.Millisecond))
		_, err := client.Read(make([]byte, 1))
		is(t, err, os.ErrDeadlineExceeded)
		if !err.(net.Error).Timeout() || time.Since(began) < 5*time.Millisecond {
			t.Fatal(err, time.Since(began))
		}
		must(server.Write([]byte("x")))
		is(t, second(client.Read(make([]byte, 1))), os.ErrDeadlineExceeded)
		client.SetDeadline(time.Time{})
		must(client.Read(make([]byte, 1)))
		go client.SetReadDeadline(time.Unix(1, 0))
		is(t, second(client.Read(make([]byte, 1))), os.ErrDeadlineExceeded)
	})
}

func TestAFullConnectionBlocksItsWriter(t *testing.T) {
	streams(t, func(t *testing.T, client, _ net.Conn) {
		client.SetWriteDeadline(time.Now().Add(50 * time.Millisecond))
		chunk := make([]byte, 1<<20)
		for range 100 {
			if _, err := client.Write(chunk); err != nil {
				is(t, err, os.ErrDeadlineExceeded)
				return
			}
		}
		t.Fatal("it never blocked")
	})
}

func TestWritesStayWhole(t *testing.T) {
	client, server := connect(t, "unix", filepath.Join(t.TempDir(), "s"))
	const size = 300 << 10
	var writers sync.WaitGroup
	for _, letter := range []string{"a", "b"} {
		writers.Go(func() { must(client.Write(bytes.Repeat([]byte(letter), size))) })
	}
	received := make([]byte, 2*size)
	must(io.ReadFull(server, received))
	writers.Wait()
	if bytes.Count(received[:size], received[:1]) != size {
		t.Fatal("two writes were mixed")
	}
}

func TestCloseWakesAReader(t *testing.T) {
	streams(t, func(t *testing.T, client, _ net.Conn) {
		go client.Close()
		is(t, second(client.Read(make([]byte, 1))), net.ErrClosed)
	})
}

func TestClosingWithUnreadDataResets(t *testing.T) {
	client, server := connect(t, "tcp", "127.0.0.1:0")
	must(client.Write([]byte("unread")))
	must(server.Read(make([]byte, 1)))
	server.Close()
	is(t, second(client.Read(make([]byte, 1))), syscall.ECONNRESET)
	is(t, second(client.Write([]byte("x"))), syscall.EPIPE)
}

func TestTheFirstWriteAfterAPeersCloseSucceeds(t *testing.T) {
	client, server := connect(t, "tcp", "localhost:0")
	server.Close()
	is(t, second(client.Read(make([]byte, 1))), io.EOF)
	must(client.Write([]byte("x")))
	time.Sleep(20 * time.Millisecond)
	is(t, second(client.Write([]byte("x"))), syscall.EPIPE)
}

func TestListeners(t *testing.T) {
	listener := must(net.Listen("tcp4", "127.0.0.1:0"))
	address := listener.Addr().String()
	is(t, second(net.Listen("tcp", address)), syscall.EADDRINUSE)
	controlled := false
	dialer := net.Dialer{Control: func(_, _ string, raw syscall.RawConn) error {
		controlled = true
		return raw.Control(func(uintptr) {})
	}}
	client := must(dialer.Dial("tcp", address))
	defer client.Close()
	server := must(listener.Accept())
	defer server.Close()
	if !controlled || server.RemoteAddr().String() != client.LocalAddr().String() || client.RemoteAddr().String() != address {
		t.Fatal(controlled, server.RemoteAddr(), client.LocalAddr(), client.RemoteAddr())
	}
	is(t, client.(*net.TCPConn).SetNoDelay(false), nil)
	listener.(*net.TCPListener).SetDeadline(time.Now().Add(time.Millisecond))
	is(t, second(listener.Accept()), os.ErrDeadlineExceeded)
	listener.Close()
	is(t, second(listener.Accept()), net.ErrClosed)
	is(t, second(net.Dial("tcp", address)), syscall.ECONNREFUSED)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	is(t, second(dialer.DialContext(cancelled, "tcp", address)), context.Canceled)
}

func TestASocketFileGoesWithItsListener(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s")
	listener := must(net.Listen("unix", path))
	must(os.Stat(path))
	is(t, second(net.Listen("unix", path)), syscall.EADDRINUSE)
	listener.Close()
	is(t, second(net.Dial("unix", path)), os.ErrNotExist)
}

func TestDatagrams(t *testing.T) {
	server := must(net.ListenPacket("udp", "127.0.0.1:0"))
	defer server.Close()
	client := must(net.Dial("udp", server.LocalAddr().String()))
	defer client.Close()
	must(client.Write([]byte("first")))
	must(client.Write([]byte("second")))
	buffer := make([]byte, 3)
	for _, want := range []string{"fir", "sec"} {
		count, from, err := server.ReadFrom(buffer)
		if err != nil || string(buffer[:count]) != want || from.String() != client.LocalAddr().String() {
			t.Fatal(string(buffer[:count]), from, err)
		}
		must(server.WriteTo(buffer, from))
		must(client.Read(buffer))
	}
	is(t, second(client.Write(make([]byte, 70_000))), syscall.EMSGSIZE)
	server.Close()
	must(client.Write([]byte("nobody")))
	is(t, second(client.Read(buffer)), syscall.ECONNREFUSED)
}

func TestAnEndOfFileOutlivesAReset(t *testing.T) {
	client, server := connect(t, "tcp", "127.0.0.1:0")
	must(client.Write([]byte("unread")))
	must(server.Write([]byte("bye")))
	server.(*net.TCPConn).CloseWrite()
	time.Sleep(20 * time.Millisecond)
	server.Close()
	if said := must(io.ReadAll(client)); string(said) != "bye" {
		t.Fatal(string(said))
	}
}

func TestALargeWriteToAClosedPeerFails(t *testing.T) {
	client, server := connect(t, "tcp", "127.0.0.1:0")
	server.Close()
	if _, err := client.Write(make([]byte, 16<<20)); err == nil {
		t.Fatal("it succeeded")
	}
}

func TestSmallBuffersFillSoon(t *testing.T) {
	client, server := connect(t, "tcp", "127.0.0.1:0")
	client.(*net.TCPConn).SetWriteBuffer(4096)
	server.(*net.TCPConn).SetReadBuffer(4096)
	client.SetWriteDeadline(time.Now().Add(20 * time.Millisecond))
	is(t, second(client.Write(make([]byte, 1<<20))), os.ErrDeadlineExceeded)
}

func TestASocketIsItsFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s")
	defer must(net.Listen("unix", path)).Close()
	is(t, os.Rename(path, path+"2"), nil)
	must(net.Dial("unix", path+"2")).Close()
	if mode := must(os.Stat(path + "2")).Mode(); runtime.GOOS == "linux" && mode&os.ModeSocket == 0 {
		t.Fatal(mode)
	}
}

// goleak's users excuse such a goroutine by the name of its top function.
func TestAWaitForTheNetworkLooksAsUsual(t *testing.T) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	go listener.Accept()
	for dump := make([]byte, 1<<16); ; time.Sleep(time.Millisecond) {
		if _, stack, waits := bytes.Cut(dump[:runtime.Stack(dump, true)], []byte("[IO wait]:\n")); waits {
			if !bytes.HasPrefix(stack, []byte("internal/poll.runtime_pollWait(")) {
				t.Fatalf("%s", stack)
			}
			return
		}
	}
}
