package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/lockstep/lockstep/internal/check/checktest"
	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/mutate"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"lockstep": main}) }

// TestScripts runs the command as users do. A script may use $CHECKOUT, the
// conditions [long], [race] and [header:FILE], and "exits N ARGUMENTS...".
func TestScripts(t *testing.T) {
	checkout, err := mutate.FindCheckout()
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:  "testdata/scripts",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		Setup: func(env *testscript.Env) error {
			env.Setenv("CHECKOUT", string(checkout))
			// Building a fault needs the real caches.
			for _, name := range []string{"HOME", "GOCACHE", "GOPATH", "GOMODCACHE", "GOFLAGS"} {
				env.Setenv(name, os.Getenv(name))
			}
			return nil
		},
		Condition: func(name string) (bool, error) {
			if header, isHeader := strings.CutPrefix(name, "header:"); isHeader {
				_, err := os.Stat(filepath.Join("/usr/include", header))
				return err == nil, nil
			}
			holds, known := map[string]bool{"long": checktest.Long(), "race": hook.RaceEnabled}[name]
			if !known {
				return false, errors.New("unknown condition " + name)
			}
			return holds, nil
		},
	})
}

func exits(script *testscript.TestScript, _ bool, arguments []string) {
	status := 0
	var exit *exec.ExitError
	if err := script.Exec("lockstep", arguments[1:]...); errors.As(err, &exit) {
		status = exit.ExitCode()
	} else {
		script.Check(err)
	}
	if strconv.Itoa(status) != arguments[0] {
		script.Fatalf("exit status %d, want %s", status, arguments[0])
	}
}
