//go:build unix

package subject

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/strategy"
)

// pings is an input that asks "ping" some number of times.
type pings struct {
	Count int `json:"count"`
}

func (*pings) Validate() error   { return nil }
func (*pings) Run(*seamrun.Env)  {}
func (p *pings) Operations() int { return p.Count }
func (*pings) String() string    { return "pings" }

func judgePings(in *pings, env *seamrun.Env, session *Session) {
	for range in.Count {
		if reply := session.Ask("ping", "ok NUMBER"); reply.Numbers[0] != 1 {
			env.Failf("model", "wrong answer", "got %d", reply.Numbers[0])
		}
	}
}

// script is a subject that runs each for every request, and then last if it had any.
func script(settings, each, last string) string {
	return "read hello; echo ready 1 " + settings + "; while read request; do asked=1; " + each + "; done; if [ $asked ]; then " + last + "; fi"
}

func ping(t *testing.T, command string) (search.Result, *Program) {
	t.Helper()
	program, err := Open(command, "toy")
	if err != nil {
		t.Fatal(err)
	}
	in := NewSuite(program, nil, nil, judgePings).Bind(&pings{Count: 2})
	var runner seamrun.Runner
	defer runner.Close()
	return runner.RunInput(in, strategy.NewRandom(1)), program
}

const patient = "timeout_ms=60000"

func TestVerdicts(t *testing.T) {
	for _, test := range []struct{ name, command, violation, message string }{
		{"holds", script(patient, `printf ' ok  1\r\n'`, "true"), ": ", ""},
		{"holds with much to say", script(patient, "head -c 300000 /dev/zero >&2; echo ok 1", "true"), ": ", ""},
		{"wrong answer", script(patient, "echo ok 18446744073709551615", "true"), "model: wrong answer", "got -1"},
		{"signal", script(patient, "echo last words >&2; kill -s KILL $$", "true"), "crash: subject ends", "(signal: killed) instead of answering \"ping\"\nthe subject's standard error:\n  last words"},
		{"death in the middle of a reply", script(patient, "printf 'ok '; exit 7", "true"), "crash: subject ends", "exit status 7"},
		{"early exit", script(patient, "exit 0", "true"), "crash: subject ends", "exit status 0"},
		{"exit with a child on the pipe", script(patient, "sleep 600 & exit 3", "true"), "crash: subject ends", "exit status 3"},
		{"failure at exit", script(patient, "echo ok 1", "exit 23"), "crash: subject ends", "exit status 23"},
		{"hang", script("timeout_ms=20", "sleep 600", "true"), "live: subject hangs", `no reply to "ping" within 20ms`},
		{"hang with output closed", script("timeout_ms=20", "exec >&-; sleep 600", "true"), "live: subject hangs", "no reply"},
		{"sanitizer that goes on", script(patient, "echo 'a.cpp:3:9: runtime error: shift' >&2; seq 50 >&2; echo ok 1", "true"), "crash: sanitizer report", "runtime error: shift\n  1\n"},
		{"sanitizer that aborts", script(patient, "echo '==1==ERROR: AddressSanitizer: overflow' >&2; exit 1", "true"), "crash: sanitizer report", "overflow"},
		{"escape codes", script(patient, `printf '\033[2J\n' >&2; exit 1`, "true"), "crash: subject ends", `\x1b[2J`},
	} {
		result, program := ping(t, test.command)
		if result.Violation.String() != test.violation || !strings.Contains(result.Violation.Message, test.message) || program.Breach() != nil {
			t.Errorf("%s: got %v %q %q, breach %v", test.name, result.Verdict, result.Violation, result.Violation.Message, program.Breach())
		}
	}
}

func TestGarbageDuringACaseIsABreach(t *testing.T) {
	for want, command := range map[string]string{
		`it printed "pong"`:               script(patient, "echo pong", "true"),
		`it printed "ok"`:                 script(patient, "echo ok", "true"),
		`it printed "ok 1.5"`:             script(patient, "echo ok 1.5", "true"),
		`it printed ""`:                   script(patient, "echo", "true"),
		"lines of at most":                script(patient, "cat /dev/zero", "true"),
		`the last reply it printed "bye"`: script(patient, "echo ok 1", "echo bye"),
	} {
		result, program := ping(t, command)
		if err := program.Breach(); result.Verdict != search.Inconclusive || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v and %v, want %q", result.Verdict, err, want)
		}
	}
}

func TestProgramsThatDoNotSpeakAreRefused(t *testing.T) {
	for command, want := range map[string]string{
		"./no-such-subject":                   "exit status 127",
		"true":                                "it ended (exit status 0)",
		"cat":                                 `need a line that begins "ready 1"`,
		"echo ready 2":                        `need a line that begins "ready 1"`,
		"echo ready 1 capcity=3":              `"capcity" is not one of the settings [timeout_ms]`,
		"echo ready 1 timeout_ms=0":           "timeout_ms must be a number from 10 to 60000",
		"yes ready 1":                         `must exit at the end of its input, but it printed "ready 1"`,
		"echo ready 1; echo oops >&2; exit 4": "(exit status 4)\nthe subject's standard error:\n  oops",
	} {
		if _, err := Open(command, "toy"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", command, err, want)
		}
	}
}

func TestSilentProgramIsRefused(t *testing.T) {
	defer func(usual time.Duration) { startTimeout = usual }(startTimeout)
	startTimeout = 20 * time.Millisecond
	if _, err := Open("sleep 600", "toy"); err == nil || !strings.Contains(err.Error(), "does it flush") {
		t.Errorf("got %v", err)
	}
}

// lifeline makes a named pipe for a subject's children to hold. Reading it
// ends once all of them are gone, which a process id cannot tell of a zombie.
func lifeline(t *testing.T) (path string, awaitDeaths func()) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "lifeline")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	reader, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = reader.Close() })
	return path, func() {
		t.Helper()
		_ = reader.SetReadDeadline(time.Now().Add(30 * time.Second)) // only so that a failure ends
		for {
			_, err := io.ReadAll(reader)
			if err == nil {
				return
			}
			if !errors.Is(err, syscall.EAGAIN) { // macOS does not poll named pipes
				t.Fatalf("a child is still alive: %v", err)
			}
			time.Sleep(time.Millisecond)
		}
	}
}

func withChild(lifeline, command string) string {
	return "exec 7>'" + lifeline + "'; trap '' TERM HUP; sleep 600 </dev/null >/dev/null 2>&1 & " + command
}

func TestNoChildOutlivesACase(t *testing.T) {
	for _, each := range []string{"echo ok 1", "echo ok 2", "echo garbage", "exit 1", "sleep 600"} {
		path, awaitDeaths := lifeline(t)
		ping(t, withChild(path, script("timeout_ms=50", each, "true")))
		awaitDeaths()
	}
}

func TestWhatABusyMachineCanCauseMustRecur(t *testing.T) {
	for each, want := range map[string]bool{"sleep 600": true, "kill -s KILL $$": true, "exit 3": false, "echo ok 2": false} {
		settings := patient
		if each == "sleep 600" {
			settings = "timeout_ms=20"
		}
		if result, _ := ping(t, script(settings, each, "true")); result.Verdict != search.Violated || mustRecur(result.Violation) != want {
			t.Errorf("%s: got %s, %+v", each, result.Verdict, result.Violation)
		}
	}
}

func TestAnInterruptEndsAWaitAndBlamesNobody(t *testing.T) {
	program, err := Open(script(patient, "sleep 600", "true"), "toy")
	if err != nil {
		t.Fatal(err)
	}
	ctx, interrupt := context.WithCancel(t.Context())
	ask := func(_ *pings, _ *seamrun.Env, session *Session) {
		interrupt()
		session.Ask("ping", "ok NUMBER")
	}
	var executor seamrun.Executor
	defer executor.Close()
	result := executor.Run(ctx, NewSuite(program, nil, nil, ask).Bind(&pings{}), strategy.NewRandom(1))
	if result.Verdict != search.Stopped || program.Breach() != nil {
		t.Errorf("got %s, and the breach %v", result.Verdict, program.Breach())
	}
}
