package os

import (
	"internal/filepathlite"
	"internal/lockstep/opcode"
	"internal/stringslite"
	"runtime"
	"unsafe"
)

// lockstepStandard are the files that belong to the worker. A run reads nothing from them, and its output is kept apart.
var lockstepStandard = [...]*File{Stdin, Stdout, Stderr}

// LockstepWritable, unless it is empty, is the only folder whose files a run may change.
var LockstepWritable, LockstepWriteRefusal string

// lockstepFiles stands for all files, since two names may lead to the same one.
var lockstepFiles byte

func (f *File) lockstepIsStandard() bool {
	return runtime.LockstepOn() && f != nil &&
		(f == lockstepStandard[0] || f == lockstepStandard[1] || f == lockstepStandard[2])
}

func lockstepReads() { runtime.LockstepBeforeOn(opcode.Read, unsafe.Pointer(&lockstepFiles), "a file") }

func lockstepWrites() {
	runtime.LockstepBeforeOn(opcode.Write, unsafe.Pointer(&lockstepFiles), "a file")
}

// lockstepChanges comes before a file is made, renamed, removed or opened for writing.
func lockstepChanges(name string) {
	if !runtime.LockstepOn() {
		return
	}
	inside := stringslite.HasPrefix(filepathlite.Clean(name), LockstepWritable)
	if !inside && name != DevNull {
		runtime.LockstepEscape(LockstepWriteRefusal)
	}
	lockstepWrites()
}

func lockstepOpens(name string, flag int) {
	if flag&(O_WRONLY|O_RDWR|O_CREATE) != 0 {
		lockstepChanges(name)
	} else {
		lockstepReads()
	}
}

func lockstepRandomName() uint64 {
	if runtime.LockstepOn() {
		return runtime.LockstepRandomName()
	}
	return runtime_rand()
}
