package worker

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func logOf(stderr string) *Log {
	var log Log
	log.read(strings.NewReader(stderr))
	return &log
}

func TestACrashIsFoundAfterAnyAmountOfOutput(t *testing.T) {
	noise := strings.Repeat("a line of the test's own\n", 100_000)
	log := logOf(noise + "fatal error: concurrent map writes\n\ngoroutine 7 [running]:\n" +
		"internal/runtime/maps.fatal()\n\t/go/src/runtime/panic.go:10 +0x18\n" +
		"internal/lockstep/testmain.program()\n\t/go/src/testmain/machine.go:20\n" +
		"example.com/user.(*Cache).Put(0x1)\n\t/src/user/cache.go:31 +0x2c\n" + noise)
	command := exec.Command(os.Args[0], "-test.no-such-flag")
	_ = command.Run() // only for the state of a process that failed
	died := &Death{State: command.ProcessState, Stderr: log.String()}
	const want = "the process ended with exit status 2: fatal error: concurrent map writes, at cache.go:31"
	if died.Error() != want || died.Limit() != NoLimit || len(died.Stderr) > 2*reportBytes {
		t.Errorf("got %q, the limit %q and %d bytes", died, died.Limit(), len(died.Stderr))
	}
}

func TestARaceIsShownByTheUsersFrames(t *testing.T) {
	log := logOf("==================\nWARNING: DATA RACE\nWrite at 0x00c0 by goroutine 8:\n" +
		"  example.com/user.TestA.func1()\n      /src/user/a_test.go:9 +0x30\n" +
		"  internal/lockstep/testmain.program()\n      /go/src/testmain/machine.go:20 +0x1\n\n" +
		"Previous read at 0x00c0 by goroutine 7:\n  example.com/user.Get()\n      /src/user/a.go:4 +0x1\n\nGoroutine 8 created at:\n")
	const want = "  write:\n    a_test.go:9  user.TestA.func1()\n  previous read:\n    a.go:4  user.Get()\n"
	if got := log.Race(); got != want || logOf("nothing\n").Race() != "" {
		t.Errorf("got:\n%s", got)
	}
}

func TestTheSizeOfARefusedAllocation(t *testing.T) {
	for stderr, want := range map[string]uint64{
		"runtime: out of memory: cannot allocate 400-byte block (1000 in use)":              1400,
		"fatal error: runtime: out of memory\nruntime.sysMapOS(0xc000, 0x1000, {0x5, 0x4})": 4096,
		"fatal error: runtime: out of memory\nruntime.sysMapOS(0xc000?, 0x1000?)":           7,
	} {
		if got := (&Death{Stderr: stderr, Used: Usage{Memory: 7}}).MemoryWanted(); got != want {
			t.Errorf("%q: got %d, want %d", stderr, got, want)
		}
	}
}
