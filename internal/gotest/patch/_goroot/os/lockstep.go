package os

import (
	"internal/filepathlite"
	"internal/lockstep/opcode"
	"internal/stringslite"
	"runtime"
	"time"
	"unsafe"
)

// lockstepStandard are the worker's files. A run reads nothing from them, and its output is kept apart.
var lockstepStandard = [...]*File{Stdin, Stdout, Stderr}

// LockstepWritable, unless it is empty, is the only folder whose files a run may change.
var LockstepWritable, LockstepWriteRefusal string

// lockstepFiles stands for all files, since two names may lead to the same one.
var lockstepFiles, lockstepEnvironment byte

func (f *File) lockstepIsStandard() bool {
	return runtime.LockstepOn() && f != nil &&
		(f == lockstepStandard[0] || f == lockstepStandard[1] || f == lockstepStandard[2])
}

func lockstepReads() { runtime.LockstepBeforeOn(opcode.Read, unsafe.Pointer(&lockstepFiles), "a file") }

func lockstepWrites() bool {
	return runtime.LockstepBeforeOn(opcode.Write, unsafe.Pointer(&lockstepFiles), "a file")
}

// lockstepChanges comes before a write, and reports whether that is a step.
func (f *File) lockstepChanges() bool {
	if !runtime.LockstepOn() || f == nil {
		return false
	}
	stepped := lockstepWrites()
	runtime.LockstepStamp(lockstepName(f.name), runtime.LockstepNow())
	return stepped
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
	runtime.LockstepStamp(lockstepName(name), runtime.LockstepNow())
	runtime.LockstepStamp(lockstepName(filepathlite.Dir(name)), runtime.LockstepNow())
}

func lockstepName(name string) string { return filepathlite.Clean(name) }

func lockstepMoveStamp(name string, stamp int64) {
	if runtime.LockstepOn() {
		runtime.LockstepStamp(lockstepName(name), stamp)
	}
}

// lockstepRestamp gives a file that the run has changed the time of the run's clock, in place of the real one.
func lockstepRestamp(modified *time.Time, name string) {
	if runtime.LockstepOn() && runtime.LockstepIsRecent(modified.UnixNano()) {
		*modified = time.Unix(0, runtime.LockstepWall(runtime.LockstepStampOf(lockstepName(name))))
	}
}

func lockstepOpens(name string, flag int) {
	switch {
	case !runtime.LockstepOn():
	case flag&(O_WRONLY|O_RDWR|O_CREATE) == 0:
		lockstepReads()
	case flag&O_TRUNC != 0 || !runtime.LockstepHasStamp(lockstepName(name)):
		lockstepChanges(name)
	default: // opening a file that exists changes nothing yet
		lockstepWrites()
	}
}

func lockstepRandomName() uint64 {
	if runtime.LockstepOn() {
		return runtime.LockstepRandomName()
	}
	return runtime_rand()
}
