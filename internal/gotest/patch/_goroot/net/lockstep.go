// The files named lockstep*.go are the network of a run: loopback, in memory. Each operation is one step.

package net

import (
	"context"
	"internal/lockstep/opcode"
	"internal/poll"
	"internal/race"
	"net/netip"
	"os"
	"runtime"
	"syscall"
	"time"
	"unsafe"
)

// A memoryGroup is the sockets that can affect each other: the two ends of a connection, a listener
// by itself, or all datagram sockets. To the race detector it is a lock that each operation holds.
type memoryGroup struct{ waiters runtime.LockstepQueue }

func (g *memoryGroup) lock()   { race.Acquire(unsafe.Pointer(g)) }
func (g *memoryGroup) unlock() { race.ReleaseMerge(unsafe.Pointer(g)) }

// A memorySocket takes the place of a netFD's descriptor.
type memorySocket struct {
	fd            *netFD
	group         *memoryGroup
	local, remote memoryAddress
	// controlled says that the program may have set options that were ignored.
	controlled bool
	// file is what the path of a Unix socket led to as it was bound.
	file     os.FileInfo
	ipv6only bool
	closed   bool

	readDeadline, writeDeadline int64

	rawNumber int      // its place in memoryHost.raw, plus 1
	backlog   []*netFD // of a listener
	memoryStream
	packets []memoryPacket
	refused bool // a datagram found no receiver
}

func newMemorySocket(network string, family, sotype int) *memorySocket {
	fd := &netFD{family: family, sotype: sotype, net: network}
	fd.pfd.Sysfd-- // no descriptor, on any system
	fd.memory = &memorySocket{fd: fd, group: new(memoryGroup)}
	if sotype == syscall.SOCK_DGRAM {
		fd.memory.group = &memoryDatagrams
	}
	return fd.memory
}

type socketControl = func(context.Context, string, string, syscall.RawConn) error

func memoryOpen(
	ctx context.Context, network string, family, sotype int, ipv6only bool,
	local, remote sockaddr, control socketControl,
) (*netFD, error) {
	if sotype == syscall.SOCK_RAW {
		runtime.LockstepEscape("opens a raw socket")
	}
	s := newMemorySocket(network, family, sotype)
	s.ipv6only, s.controlled = ipv6only, control != nil
	var err error
	if s.local, err = memoryAddressOf(local, family); err != nil {
		return nil, err
	}
	if s.remote, err = memoryAddressOf(remote, family); err != nil {
		return nil, err
	}
	s.remote = s.remote.onLoopback("dials")
	if control != nil {
		address := local
		if remote != nil {
			address = remote
		}
		if err := control(ctx, s.fd.ctrlNetwork(), address.String(), newRawConn(s.fd)); err != nil {
			return nil, err
		}
	}
	runtime.LockstepBeforeOn(opcode.Write, unsafe.Pointer(&memoryHost), "the network")
	if remote == nil {
		err = s.bind()
	} else if err = ctx.Err(); err != nil {
		err = mapErr(err)
	} else {
		err = s.connect()
	}
	if err != nil {
		return nil, err
	}
	s.nameEnds()
	return s.fd, nil
}

func (s *memorySocket) nameEnds() {
	s.fd.laddr = s.fd.addrFunc()(s.local.sockaddr(s.fd.family))
	if s.fd.isConnected {
		s.fd.raddr = s.fd.addrFunc()(s.remote.sockaddr(s.fd.family))
	}
}

// begin is an operation's step. Call end when it is done.
func (s *memorySocket) begin(kind opcode.Kind) {
	noun := "connection"
	if !s.fd.isConnected {
		noun = "socket"
	}
	runtime.LockstepBeforeOn(kind, unsafe.Pointer(s.group), noun)
	s.group.lock()
}

func (s *memorySocket) end() { s.group.unlock() }

// await blocks until ready is true, unless the socket is closed or the deadline passes first.
func (s *memorySocket) await(deadline *int64, ready func() bool) error {
	for {
		switch {
		case s.closed:
			return poll.ErrNetClosing
		case *deadline != 0 && *deadline <= runtime.LockstepNow():
			return os.ErrDeadlineExceeded
		case ready():
			return nil
		}
		until := *deadline
		s.group.unlock()
		s.group.waiters.Wait(until)
		s.group.lock()
	}
}

func (s *memorySocket) setDeadline(deadline time.Time, read, write bool) error {
	var wait int64
	if !deadline.IsZero() {
		wait = int64(time.Until(deadline))
		if wait == 0 {
			wait = -1
		}
	}
	// Only a deadline that has passed can change what another thread does next.
	if wait < 0 {
		s.begin(opcode.Write)
	} else {
		s.group.lock()
	}
	defer s.end()
	if s.closed {
		return poll.ErrNetClosing
	}
	until := runtime.LockstepDeadline(wait)
	changed := read && s.readDeadline != until || write && s.writeDeadline != until
	if read {
		s.readDeadline = until
	}
	if write {
		s.writeDeadline = until
	}
	if changed {
		s.group.waiters.WakeAll()
	}
	return nil
}

func (s *memorySocket) close() error {
	s.begin(opcode.Close)
	defer s.end()
	if s.closed {
		return poll.ErrNetClosing
	}
	s.closed = true
	s.unbind()
	s.hangUp()
	for _, waiting := range s.backlog {
		waiting.memory.group.lock()
		waiting.memory.closed, waiting.memory.abortive = true, true
		waiting.memory.hangUp()
		waiting.memory.group.unlock()
	}
	s.backlog, s.packets = nil, nil
	s.group.waiters.WakeAll()
	return nil
}

// setOption accepts an option that changes nothing that a program can see.
func (s *memorySocket) setOption() error {
	s.group.lock()
	defer s.end()
	if s.closed {
		return poll.ErrNetClosing
	}
	return nil
}

// memoryLookUp answers for the names that need no name server.
func memoryLookUp(network, host string) (addresses []IPAddr, err error, known bool) {
	name := absDomainName(host)
	switch {
	case stringsEqualFold(host, "localhost") || stringsEqualFold(name, "localhost."):
		if ipVersion(network) != '6' {
			addresses = append(addresses, IPAddr{IP: IPv4(127, 0, 0, 1)})
		}
		if ipVersion(network) != '4' {
			addresses = append(addresses, IPAddr{IP: netip.IPv6Loopback().AsSlice()})
		}
		return addresses, nil, true
	case stringsHasSuffixFold(name, ".invalid."):
		return nil, newDNSError(errNoSuchHost, host, ""), true
	}
	return nil, nil, false
}
