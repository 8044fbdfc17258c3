package net

import (
	"internal/lockstep/opcode"
	"os"
	"runtime"
	"slices"
	"syscall"
)

const (
	memoryLargestUDP = 65507
	// memoryMostPackets wait in a socket. Later ones are lost.
	memoryMostPackets = 4096
	// memoryTruncated is Linux's MSG_TRUNC, which package syscall does not have on every system.
	memoryTruncated = 0x20
)

type memoryPacket struct {
	from memoryAddress
	data []byte
}

// receive is the read that also gives the sender and the flags.
func (s *memorySocket) receive(buffer []byte) (count, flags int, from syscall.Sockaddr, err error) {
	if s.peer != nil {
		count, err = s.read(buffer)
		return count, 0, nil, err
	}
	s.begin(opcode.Read)
	defer s.end()
	if err := s.await(&s.readDeadline, func() bool { return len(s.packets) > 0 || s.refused }); err != nil {
		return 0, 0, nil, err
	}
	if s.refused {
		s.refused = false
		return 0, 0, nil, os.NewSyscallError("read", syscall.ECONNREFUSED)
	}
	packet := s.packets[0]
	s.packets = s.packets[1:]
	if len(packet.data) > len(buffer) {
		flags = memoryTruncated
	}
	return copy(buffer, packet.data), flags, packet.from.sockaddr(s.fd.family), nil
}

// memoryReceive is receive for a caller that provides room for the sender's address.
func memoryReceive[Address any](s *memorySocket, buffer []byte, sender *Address) (count, flags int, err error) {
	count, flags, from, err := s.receive(buffer)
	if found, ok := any(from).(*Address); ok {
		*sender = *found
	}
	return count, flags, err
}

// send goes to the connected address if to is nil.
func (s *memorySocket) send(data []byte, to syscall.Sockaddr) (int, error) {
	if s.peer != nil {
		return s.write(data)
	}
	s.begin(opcode.Write)
	defer s.end()
	if err := s.await(&s.writeDeadline, func() bool { return true }); err != nil {
		return 0, err
	}
	destination := s.remote
	switch {
	case to != nil:
		destination = memoryAddressFrom(to).onLoopback("sends to")
	case !s.fd.isConnected:
		return 0, os.NewSyscallError("write", syscall.EDESTADDRREQ)
	case s.refused:
		s.refused = false
		return 0, os.NewSyscallError("write", syscall.ECONNREFUSED)
	}
	if destination.ip.IsValid() && len(data) > memoryLargestUDP {
		return 0, os.NewSyscallError("write", syscall.EMSGSIZE)
	}
	from := s.local
	if from.ip.IsUnspecified() {
		from.ip = destination.ip
	}
	memoryHost.lock()
	receiver := memoryReceiver(destination, syscall.SOCK_DGRAM)
	memoryHost.unlock()
	switch {
	case receiver == nil:
		memoryFindsNobody(destination)
		if destination.path != "" {
			return 0, os.NewSyscallError("write", syscall.ECONNREFUSED)
		}
		s.refused = s.fd.isConnected
	case (!receiver.fd.isConnected || receiver.remote == from) && len(receiver.packets) < memoryMostPackets:
		receiver.packets = append(receiver.packets, memoryPacket{from, slices.Clone(data)})
	}
	s.group.waiters.WakeAll()
	return len(data), nil
}

func (s *memorySocket) sendMessage(data, control []byte, to syscall.Sockaddr) (count, controlCount int, err error) {
	if len(control) > 0 && s.fd.family == syscall.AF_UNIX {
		runtime.LockstepEscape("passes a descriptor or credentials over a socket")
	}
	count, err = s.send(data, to)
	return count, len(control), err
}
