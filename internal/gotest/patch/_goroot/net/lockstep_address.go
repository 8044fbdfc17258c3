package net

import (
	"net/netip"
	"os"
	"runtime"
	"slices"
	"syscall"
)

// A memoryAddress has an IP address and a port, or else the path of a Unix socket.
type memoryAddress struct {
	ip   netip.Addr
	port int
	path string
}

// memoryHost is the machine. Like all variables of this package, each run finds it empty.
var memoryHost struct {
	memoryGroup
	bound []*memorySocket
	// listened has every address that was bound, even if it no longer is.
	listened  []memoryAddress
	ephemeral int
	// raw has the sockets that have been given a descriptor.
	raw []*memorySocket
}

var memoryDatagrams memoryGroup

func memoryAddressOf(address sockaddr, family int) (memoryAddress, error) {
	if address == nil {
		return memoryAddress{}, nil
	}
	raw, err := address.sockaddr(family)
	return memoryAddressFrom(raw), err
}

func memoryAddressFrom(raw syscall.Sockaddr) memoryAddress {
	switch raw := raw.(type) {
	case *syscall.SockaddrInet4:
		return memoryAddress{ip: netip.AddrFrom4(raw.Addr), port: raw.Port}
	case *syscall.SockaddrInet6:
		return memoryAddress{ip: netip.AddrFrom16(raw.Addr).Unmap(), port: raw.Port}
	case *syscall.SockaddrUnix:
		return memoryAddress{path: raw.Name}
	}
	return memoryAddress{}
}

func (a memoryAddress) sockaddr(family int) syscall.Sockaddr {
	switch {
	case family == syscall.AF_INET:
		return &syscall.SockaddrInet4{Addr: a.ip.As4(), Port: a.port}
	case family == syscall.AF_INET6:
		return &syscall.SockaddrInet6{Addr: a.ip.As16(), Port: a.port}
	case a.path == "":
		return &syscall.SockaddrUnix{Name: "@"} // as Linux names an unbound socket
	}
	return &syscall.SockaddrUnix{Name: a.path}
}

func (a memoryAddress) String() string {
	if a.ip.IsValid() {
		return netip.AddrPortFrom(a.ip, uint16(a.port)).String()
	}
	return a.path
}

func (a memoryAddress) isFile() bool { return a.path != "" && a.path[0] != '@' && a.path[0] != 0 }

// onLoopback ends the run if the address is another machine's. The unspecified address means this one.
func (a memoryAddress) onLoopback(verb string) memoryAddress {
	switch {
	case a.ip == netip.IPv4Unspecified():
		a.ip = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	case a.ip == netip.IPv6Unspecified():
		a.ip = netip.IPv6Loopback()
	case a.ip.IsValid() && !a.ip.IsLoopback():
		runtime.LockstepEscape(verb + " " + a.String() + ", beyond loopback")
	}
	return a
}

// receives reports whether what is sent to an address reaches s.
func (s *memorySocket) receives(to memoryAddress) bool {
	own := s.local.ip
	return s.local.port == to.port && s.local.path == to.path && (own == to.ip ||
		own == netip.IPv4Unspecified() && to.ip.Is4() || own == netip.IPv6Unspecified() && (to.ip.Is6() || !s.ipv6only))
}

func memoryReceiver(to memoryAddress, sotype int) *memorySocket {
	for _, each := range memoryHost.bound {
		if each.fd.sotype == sotype && each.receives(to) {
			return each
		}
	}
	return nil
}

func (s *memorySocket) isTaken() bool {
	return slices.ContainsFunc(memoryHost.bound, func(other *memorySocket) bool {
		return other.fd.sotype == s.fd.sotype && (other.receives(s.local) || s.receives(other.local))
	})
}

// choosePort takes Linux's ephemeral ports in turn.
func (s *memorySocket) choosePort() {
	const first, count = 32768, 28232
	for chosen := s.local.port != 0 || !s.local.ip.IsValid(); !chosen; chosen = !s.isTaken() {
		memoryHost.ephemeral++
		s.local.port = first + memoryHost.ephemeral%count
	}
}

func (s *memorySocket) bind() error {
	s.local.onLoopback("listens on")
	if s.local.isFile() {
		if err := memoryCreateSocketFile(s.local.path); err != nil {
			return os.NewSyscallError("bind", err)
		}
		s.file, _ = os.Stat(s.local.path)
	}
	memoryHost.lock()
	defer memoryHost.unlock()
	s.choosePort()
	if s.local.isFile() { // its file had been removed, so an earlier socket there cannot be reached
		memoryHost.bound = slices.DeleteFunc(memoryHost.bound, func(old *memorySocket) bool {
			return old.local == s.local
		})
	}
	if s.local != (memoryAddress{}) && s.isTaken() {
		if s.controlled {
			runtime.LockstepDoubt("sets options, such as SO_REUSEPORT, that a socket in memory ignores,")
		}
		return os.NewSyscallError("bind", syscall.EADDRINUSE)
	}
	memoryHost.bound = append(memoryHost.bound, s)
	memoryHost.listened = append(memoryHost.listened, s.local)
	return nil
}

// memoryCreateSocketFile leaves a file at the path, since programs look for it and remove it.
func memoryCreateSocketFile(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o755)
	if os.IsExist(err) {
		return syscall.EADDRINUSE
	}
	if failure, ok := err.(*os.PathError); ok {
		return failure.Err
	}
	file.Close()
	return memoryMakeSocket(path)
}

// asBound gives the name under which the socket at a path was bound, since many paths may lead to one file.
func (a memoryAddress) asBound() (_ memoryAddress, exists bool) {
	if !a.isFile() {
		return a, true
	}
	file, err := os.Stat(a.path)
	if err != nil {
		return a, false
	}
	memoryHost.lock()
	defer memoryHost.unlock()
	for _, each := range slices.Backward(memoryHost.bound) { // the system reuses a removed file's number
		if each.file != nil && os.SameFile(each.file, file) {
			return each.local, true
		}
	}
	return a, true
}

func (s *memorySocket) unbind() {
	if s.peer != nil {
		return
	}
	memoryHost.lock()
	defer memoryHost.unlock()
	memoryHost.bound = slices.DeleteFunc(memoryHost.bound, func(each *memorySocket) bool { return each == s })
}

func (s *memorySocket) connect() error {
	s.fd.isConnected = true
	if s.remote.ip.IsValid() && (!s.local.ip.IsValid() || s.local.ip.IsUnspecified()) {
		s.local.ip = netip.IPv6Loopback()
		if s.remote.ip.Is4() {
			s.local.ip = netip.AddrFrom4([4]byte{127, 0, 0, 1})
		}
	}
	var exists bool
	if s.remote, exists = s.remote.asBound(); !exists {
		memoryFindsNobody(s.remote)
		return os.NewSyscallError("connect", syscall.ENOENT)
	}
	if s.fd.sotype == syscall.SOCK_DGRAM {
		return s.bind()
	}
	memoryHost.lock()
	s.choosePort()
	listener := memoryReceiver(s.remote, s.fd.sotype)
	memoryHost.unlock()
	if listener == nil {
		memoryFindsNobody(s.remote)
		return os.NewSyscallError("connect", syscall.ECONNREFUSED)
	}
	listener.admit(s)
	return nil
}

// memoryFindsNobody notes that the test may have wanted a real server.
func memoryFindsNobody(at memoryAddress) {
	memoryHost.lock()
	known := slices.ContainsFunc(memoryHost.listened, func(bound memoryAddress) bool {
		return bound.port == at.port && bound.path == at.path
	})
	memoryHost.unlock()
	if !known {
		runtime.LockstepDoubt("dials " + at.String() + ", where it has not listened")
	}
}
