package net

import (
	"internal/lockstep/opcode"
	"io"
	"os"
	"runtime"
	"syscall"
	"unsafe"
)

// A RawConn's Read and Write give their function a descriptor that the system does not know, but that
// syscall.Read and syscall.Write do. gRPC reads that way, and database drivers check their connections so.

func init() { syscall.LockstepTransfer = memoryTransfer }

func (s *memorySocket) descriptor() uintptr {
	memoryHost.lock()
	defer memoryHost.unlock()
	if s.rawNumber == 0 {
		memoryHost.raw = append(memoryHost.raw, s)
		s.rawNumber = len(memoryHost.raw)
	}
	return uintptr(syscall.LockstepFirstSocket + s.rawNumber - 1)
}

func (s *memorySocket) isReadable() bool {
	return len(s.inbox) > 0 || s.ended || len(s.packets) > 0 || s.refused
}

// useRaw calls try until that is done, and between the calls waits until ready is true.
func (s *memorySocket) useRaw(operation string, try func(uintptr) bool, deadline *int64, ready func() bool) error {
	for first := true; ; first = false {
		runtime.LockstepWaitsOn(opcode.Read, unsafe.Pointer(s.group), "connection")
		s.group.lock()
		err := s.await(deadline, func() bool { return first || ready() })
		s.end()
		if err != nil {
			return &OpError{Op: operation, Net: s.fd.net, Source: s.fd.laddr, Addr: s.fd.raddr, Err: err}
		}
		if try(s.descriptor()) {
			return nil
		}
	}
}

func memoryTransfer(descriptor int, buffer []byte, writes bool) (count int, err error) {
	memoryHost.lock()
	s := memoryHost.raw[descriptor-syscall.LockstepFirstSocket]
	memoryHost.unlock()
	if writes {
		count, err = s.write(buffer)
	} else if s.hasInput() {
		count, err = s.read(buffer)
	} else {
		return -1, syscall.EAGAIN
	}
	switch failure, isErrno := err.(*os.SyscallError); {
	case count > 0 || err == nil || err == io.EOF:
		return count, nil
	case isErrno:
		return -1, failure.Err
	}
	return -1, syscall.EAGAIN // useRaw will report the deadline or the close
}

// hasInput is a step if there is none, since the read is one otherwise.
func (s *memorySocket) hasInput() bool {
	s.group.lock()
	readable := s.isReadable()
	s.end()
	if readable {
		return true
	}
	s.begin(opcode.Read)
	defer s.end()
	return s.isReadable()
}
