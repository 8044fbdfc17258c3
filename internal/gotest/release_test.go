package gotest

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/gotest/patch"
)

func hasOldTimers(t *testing.T) bool {
	t.Helper()
	tools, err := findToolchain(t.Context(), ".")
	if err != nil {
		t.Fatal(err)
	}
	defer tools.temporary.Remove()
	return strings.HasPrefix(tools.release(), "go1.26")
}

// emptyCache leaves the go command its own cache, which would be slow to fill again.
func emptyCache(t *testing.T) string {
	t.Helper()
	goCache, err := exec.CommandContext(t.Context(), "go", "env", "GOCACHE").Output()
	if err != nil || runtime.GOOS != "linux" {
		t.Skip("the cache folder cannot be moved here")
	}
	folder := t.TempDir()
	t.Setenv("GOCACHE", strings.TrimSpace(string(goCache)))
	t.Setenv("XDG_CACHE_HOME", folder)
	return folder
}

// pretendNewer makes the user's Go newer than the tested one, which no module can use.
func pretendNewer(t *testing.T) (options Options, notices *[]string) {
	t.Helper()
	tested := testedGo
	testedGo = "go1.25.0"
	t.Cleanup(func() { testedGo = tested })
	t.Setenv("GOPROXY", "off")
	options, notices = subjects(t, false, "./flags"), new([]string)
	options.Notice = func(text string) { *notices = append(*notices, text) }
	return options, notices
}

func TestANewerGoIsCheckedOnceAndAgainIfTheRecordIsDamaged(t *testing.T) {
	cache := emptyCache(t)
	options, notices := pretendNewer(t)
	for run, wantsCheck := range []bool{true, false, true} {
		*notices = nil
		builder, err := NewBuilder(t.Context(), options)
		if err != nil {
			t.Fatal(err)
		}
		builder.Close()
		checked := slices.ContainsFunc(*notices, func(text string) bool { return strings.Contains(text, "checking it once") })
		if checked != wantsCheck {
			t.Errorf("run %d: got %q", run, *notices)
		}
		if records, _ := filepath.Glob(filepath.Join(cache, "lockstep/self-tests/*")); !wantsCheck {
			_ = os.WriteFile(records[0], []byte("\x00"), 0o600)
		}
	}
}

func TestAGoThatFailsTheSelfTestIsRefusedWithTheCause(t *testing.T) {
	emptyCache(t)
	options, _ := pretendNewer(t)
	whole := selfTest
	selfTest = []byte("package selftest\n\nimport \"testing\"\n\nfunc TestFailsNever(*testing.T) {}\n")
	defer func() { selfTest = whole }()
	_, err := NewBuilder(t.Context(), options)
	if !errors.Is(err, patch.ErrMisfit) || !strings.Contains(err.Error(), "TestFailsNever is held") ||
		!strings.Contains(err.Error(), "go1.25.0, which it was tested with, cannot be used") {
		t.Errorf("got %v", err)
	}
}

func TestADamagedLinkToAToolchainIsMadeAgain(t *testing.T) {
	emptyCache(t)
	modules := t.TempDir()
	for _, damage := range []func(link string) error{
		func(link string) error { return errors.Join(os.Remove(link), os.Symlink("elsewhere", link)) },
		func(link string) error { return errors.Join(os.Remove(link), os.MkdirAll(link+"/src", 0o700)) },
		os.Remove,
	} {
		tools, err := findToolchain(t.Context(), ".")
		if err != nil {
			t.Fatal(err)
		}
		defer tools.temporary.Remove()
		root := filepath.Join(modules, "toolchain")
		tools.GOMODCACHE, tools.GOROOT = modules, root
		err = tools.leaveModuleCache()
		if target, _ := os.Readlink(tools.GOROOT); err != nil || target != root {
			t.Fatalf("the link leads to %q: %v", target, err)
		}
		if err := damage(tools.GOROOT); err != nil {
			t.Fatal(err)
		}
	}
}

// LOCKSTEP_TARGETS lists other systems, as in "darwin/arm64 windows/amd64". Each compiles the standard library once.
func TestBinariesCrossBuild(t *testing.T) {
	targets := strings.Fields(os.Getenv("LOCKSTEP_TARGETS"))
	if len(targets) == 0 {
		t.Skip("set LOCKSTEP_TARGETS")
	}
	for _, target := range targets {
		system, architecture, _ := strings.Cut(target, "/")
		t.Setenv("GOOS", system)
		t.Setenv("GOARCH", architecture)
		builder, err := NewBuilder(t.Context(), subjects(t, false, "./world"))
		if err != nil {
			t.Fatal(err)
		}
		defer builder.Close()
		binary, err := builder.Build(t.Context(), builder.Packages()[0], false)
		if err != nil {
			t.Fatal(err)
		}
		if portable := strings.HasSuffix(binary.settings[1], "="); portable != (system != "linux") {
			t.Errorf("%s has a process for each schedule: %t", target, portable)
		}
	}
}
