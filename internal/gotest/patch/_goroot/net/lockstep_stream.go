package net

import (
	"cmp"
	"internal/lockstep/opcode"
	"internal/poll"
	"io"
	"os"
	"runtime"
	"syscall"
)

// A write blocks once its buffer and the reader's are full. These are about Linux's sizes.
const (
	memoryTCPSendBytes  = 4 << 20
	memoryReceiveBytes  = 128 << 10
	memoryUnixSendBytes = 256 << 10
	memoryLeastBytes    = 4 << 10
)

// A memoryStream is one end of a connection.
type memoryStream struct {
	peer  *memorySocket
	inbox []byte
	// records has the sizes of the messages in inbox, if the socket keeps their bounds.
	records []int
	// ended says that nothing more will arrive, and broken that nothing more can be sent.
	ended, broken bool
	// reset is reported once, by the next operation that has nothing else to return.
	reset bool
	// abortive makes closing a reset, as SetLinger(0) does.
	abortive bool
	// shut says that CloseWrite was called.
	shut bool
	// sendBytes and receiveBytes are 0 unless the program has set them.
	sendBytes, receiveBytes int
	writing                 bool
}

// admit queues a connection. As with TCP, the dialer need not wait for Accept.
func (s *memorySocket) admit(dialer *memorySocket) {
	accepted := newMemorySocket(s.fd.net, s.fd.family, s.fd.sotype)
	accepted.group, accepted.local, accepted.remote = dialer.group, dialer.remote, dialer.local
	accepted.peer, dialer.peer = dialer, accepted
	accepted.fd.isConnected = true
	accepted.nameEnds()
	s.group.lock()
	defer s.end()
	s.backlog = append(s.backlog, accepted.fd)
	s.group.waiters.WakeAll()
}

func (s *memorySocket) accept() (*netFD, error) {
	s.begin(opcode.Read)
	defer s.end()
	if err := s.await(&s.readDeadline, func() bool { return len(s.backlog) > 0 }); err != nil {
		return nil, err
	}
	accepted := s.backlog[0]
	s.backlog = s.backlog[1:]
	return accepted, nil
}

func (s *memorySocket) read(buffer []byte) (int, error) {
	if s.peer == nil {
		count, _, _, err := s.receive(buffer)
		return count, err
	}
	s.begin(opcode.Read)
	defer s.end()
	if len(buffer) == 0 && !s.closed {
		return 0, nil
	}
	if err := s.await(&s.readDeadline, func() bool { return len(s.inbox) > 0 || s.ended }); err != nil {
		return 0, err
	}
	switch {
	case len(s.inbox) > 0:
	case s.reset:
		s.reset = false
		return 0, os.NewSyscallError("read", syscall.ECONNRESET)
	default:
		return 0, io.EOF
	}
	taken := min(len(buffer), len(s.inbox))
	if len(s.records) > 0 {
		taken, s.records = s.records[0], s.records[1:]
	} else {
		taken = runtime.LockstepSplit(taken)
	}
	count := copy(buffer, s.inbox[:taken])
	s.inbox = s.inbox[taken:]
	if s.peer.writing {
		s.group.waiters.WakeAll()
	}
	return count, nil
}

func (s *memorySocket) write(data []byte) (written int, err error) {
	if s.peer == nil {
		return s.send(data, nil)
	}
	s.begin(opcode.Write)
	defer s.end()
	// As in Go, the bytes of one Write stay together.
	if err := s.await(&s.writeDeadline, func() bool { return !s.writing }); err != nil {
		return 0, err
	}
	s.writing = true
	defer func() {
		s.writing = false
		s.group.waiters.WakeAll()
	}()
	peer := s.peer
	capacity := cmp.Or(s.sendBytes, memoryTCPSendBytes) + cmp.Or(peer.receiveBytes, memoryReceiveBytes)
	if s.fd.family == syscall.AF_UNIX {
		capacity = cmp.Or(s.sendBytes, memoryUnixSendBytes)
	}
	for {
		if err := s.await(&s.writeDeadline, func() bool { return s.broken || len(peer.inbox) < capacity }); err != nil {
			return written, err
		}
		switch {
		case s.broken && s.reset:
			s.reset = false
			return written, os.NewSyscallError("write", syscall.ECONNRESET)
		case s.broken:
			return written, os.NewSyscallError("write", syscall.EPIPE)
		case peer.closed: // TCP learns of that only from the answer to this write
			s.broken = true
			if len(data) <= capacity {
				return len(data), nil
			}
			return capacity, os.NewSyscallError("write", syscall.EPIPE)
		}
		part := min(len(data)-written, capacity-len(peer.inbox))
		if s.fd.sotype == syscall.SOCK_SEQPACKET && len(data) > 0 {
			part, peer.records = len(data), append(peer.records, len(data))
		}
		peer.inbox = append(peer.inbox, data[written:written+part]...)
		written += part
		if written == len(data) {
			return written, nil
		}
		s.group.waiters.WakeAll()
	}
}

func (s *memorySocket) writeBuffers(buffers *Buffers) (int64, error) {
	var joined []byte
	for _, buffer := range *buffers {
		joined = append(joined, buffer...)
	}
	written, err := s.write(joined)
	buffers.consume(int64(written))
	return int64(written), err
}

func (s *memorySocket) shutdown(how int) error {
	s.begin(opcode.Close)
	defer s.end()
	switch {
	case s.closed:
		return poll.ErrNetClosing
	case s.peer == nil:
	case how == syscall.SHUT_RD:
		s.ended = true
	default:
		s.broken, s.shut, s.peer.ended = true, true, true
	}
	s.group.waiters.WakeAll()
	return nil
}

// hangUp tells the peer that s is closed. Data that was never read makes that a reset.
func (s *memorySocket) hangUp() {
	if s.peer == nil {
		return
	}
	peer := s.peer
	resets := s.abortive || len(s.inbox) > 0
	// An end of file that was sent before still reaches the peer's reader.
	peer.ended, peer.reset = true, resets && !s.shut
	peer.broken = peer.broken || resets || s.fd.family == syscall.AF_UNIX
	s.inbox = nil
	s.group.waiters.WakeAll()
}

func (s *memorySocket) setLinger(seconds int) error {
	s.group.lock()
	s.abortive = seconds == 0
	s.end()
	return s.setOption()
}

// setBuffer doubles the size, as Linux does.
func (s *memorySocket) setBuffer(size *int, bytes int) error {
	s.group.lock()
	*size = max(2*min(bytes, memoryTCPSendBytes), memoryLeastBytes)
	s.end()
	return s.setOption()
}
