package campaign

import (
	"context"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/runtime/seam"
)

// The test binary doubles as a worker and as a supervisor. These variables tell it what to do.
const (
	bugVariable = "LOCKSTEP_TEST_BUG"
	// logVariable names a folder where each worker lists the cases it runs, in a file named by its process id.
	logVariable = "LOCKSTEP_TEST_LOG"
)

func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case "worker":
		bug, started := os.Getenv(bugVariable), filepath.Join(os.Getenv(logVariable), "started")
		if bug == "no start" || bug == "one start" && os.Mkdir(started, 0o700) != nil {
			meetLimit("no threads")
		}
		Serve(fakeSuites())
	case "supervisor":
		options := fakeOptions(os.Args[1])
		options.Cases = 0
		_, err := Run(context.Background(), options)
		fmt.Println(err)
	default:
		os.Exit(m.Run())
	}
}

func fakeOptions(folder string) Options {
	seed := uint64(1)
	return Options{
		Suites: fakeSuites(), AllSuites: fakeSuites(), Folder: folder, Shard: Shard{0, 1}, Seed: &seed, Budget: time.Minute, Cases: 12,
		Worker: []string{os.Args[0], "worker"}, Workers: 2, CaseTimeout: time.Minute, Commit: "abc",
	}
}

func fakeSuites() []suite.Suite {
	suites := []suite.Suite{{Name: "part"}, {Name: "whole", Uses: []string{"part"}, Concurrent: true}}
	for index := range suites {
		each := &suites[index]
		each.Goals = []string{"reached", "out of reach"}
		each.New = func() seamrun.Input { return &fakeInput{} }
		each.Generate = func(t *rapid.T, _ suite.Params) seamrun.Input {
			values := rapid.SliceOfN(rapid.IntRange(1, 1<<30), 20, 20).Draw(t, "values")
			return &fakeInput{Suite: each.Name, Values: values}
		}
	}
	return suites
}

type fakeInput struct {
	Suite  string `json:"suite"`
	Values []int  `json:"values"`
}

func (*fakeInput) Validate() error   { return nil }
func (f *fakeInput) Operations() int { return len(f.Values) }
func (f *fakeInput) String() string  { return fmt.Sprint(f.Suite, f.Values) }

func (f *fakeInput) Run(env *seamrun.Env) {
	env.Reach("reached")
	if folder := os.Getenv(logVariable); folder != "" {
		path := filepath.Join(folder, strconv.Itoa(os.Getpid()))
		if log, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
			fmt.Fprintln(log, f)
			_ = log.Close()
		}
	}
	switch bug := os.Getenv(bugVariable); {
	case bug == "wrong" && slices.ContainsFunc(f.Values, func(value int) bool { return value > 9 }):
		env.Failf("model", "<wrong> | in "+f.Suite, "a value is above 9 </failure>\n# \x1b[2J")
	case bug == "too long to keep":
		for range 20_000 {
			seam.Yield()
			env.Progress()
		}
	case bug == "no verdict":
		env.GiveUp("cannot tell")
	case f.Suite != "part" || len(f.Values) < 2:
	case bug == "crash":
		debug.SetMaxStack(1 << 16)
		os.Exit(overflow(0))
	case bug == "race":
		fmt.Fprintln(os.Stderr, "WARNING: DATA RACE")
		os.Exit(66)
	case bug == "hang":
		time.Sleep(time.Hour)
	default:
		meetLimit(bug)
	}
}

// meetLimit acts out a limit of the machine, or a bug that looks like one. A name that ends in " once" acts once.
func meetLimit(bug string) {
	bug, once := strings.CutSuffix(bug, " once")
	if once && os.Mkdir(filepath.Join(os.Getenv(logVariable), "happened"), 0o700) != nil {
		return
	}
	die := func(lastWords string) {
		fmt.Fprintln(os.Stderr, lastWords)
		os.Exit(2)
	}
	switch bug {
	case "small machine":
		die("runtime: out of memory: cannot allocate 4194304-byte block (8388608 in use)\nfatal error: out of memory")
	case "huge allocation":
		die("runtime: out of memory: cannot allocate 8589934592-byte block (8388608 in use)\n" +
			"fatal error: out of memory")
	case "no threads":
		die("runtime/cgo: pthread_create failed: Resource temporarily unavailable\nSIGABRT: abort")
	case "panic":
		die("panic: out of memory in the ring")
	case "stalled":
		time.Sleep(time.Hour)
	case "spin":
		for start := time.Now(); time.Since(start) < time.Hour; {
			runtime.Gosched()
		}
	case "killed":
		if self, err := os.FindProcess(os.Getpid()); err == nil {
			_ = self.Kill()
		}
		time.Sleep(time.Hour)
	}
}

func overflow(depth int) int {
	if depth < 0 {
		return 0
	}
	return overflow(depth+1) + 1
}

func mustRun(t *testing.T, options Options, want search.Verdict) Summary {
	t.Helper()
	summary, err := Run(t.Context(), options)
	if err != nil || summary.Verdict != want {
		t.Fatalf("got %s, %v; want %s\n%s", summary.Verdict, err, want, summary.markdown())
	}
	mustParse(t, options.Folder)
	return summary
}

// mustParse reads every file of a campaign folder.
func mustParse(t *testing.T, folder string) {
	t.Helper()
	err := filepath.WalkDir(folder, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(path, ".tmp") { // which a kill may leave half written
			return err
		}
		content, err := os.ReadFile(path)
		switch {
		case err != nil:
		case filepath.Base(filepath.Dir(path)) == casesFolder:
			_, err = casefile.Decode(content, check.Inputs(fakeSuites()))
		case strings.Contains(entry.Name(), summaryFile):
			err = json.Unmarshal(content, &Summary{})
		case entry.Name() == inputsFile:
			_, err = loadInputs(filepath.Dir(path))
		case strings.Contains(entry.Name(), junitFile):
			err = xml.Unmarshal(content, &struct{}{})
		case !strings.Contains(string(content), "## Shards"):
			err = errors.New("not a whole summary")
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}
