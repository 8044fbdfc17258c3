package correct

import (
	"expvar"
	"fmt"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"

	"example.com/old"
)

var published = expvar.NewString("published")

func TestMain(m *testing.M) {
	note("main")
	defer panic("os.Exit ran a deferred call")
	os.Exit(m.Run())
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func panics(t *testing.T, want string, f func()) {
	t.Helper()
	defer func() {
		t.Helper()
		cause := recover()
		if err, ok := cause.(error); ok {
			cause = err.Error()
		}
		equal(t, cause, any(want))
	}()
	f()
}

func TestEachRunBeginsAfresh(t *testing.T) {
	equal(t, history, []string{"variable", "first init", "second init", "main"})
	equal(t, []int{first, second, third}, []int{1, 2, 3})
	equal(t, strings.HasPrefix(source, "hello"), true)
	equal(t, *verbose || testing.Short() && published == nil, false)
	equal(t, os.Getenv("CORRECT_SETTING"), "")
	os.Setenv("CORRECT_SETTING", "set")
	once.Do(func() { counts["once"]++ })
	equal(t, counts["once"], 1)
	equal(t, old.Ticket(), 1)
	first++
}

type colour int

func (c colour) String() string { return colours[c] }

var (
	favourite = fmt.Sprint(colour(1))
	colours   = [...]string{"red", "green"}
)

func TestConstantDataComesFirst(t *testing.T) { equal(t, favourite, "green") }

func TestLoopVariablesKeepTheirVersion(t *testing.T) {
	equal(t, old.Variables(), 3)
	seen := map[*int]bool{}
	for key := range map[int]bool{1: true, 2: true} {
		seen[&key] = true
	}
	equal(t, len(seen), 2)
}

func TestSubtests(t *testing.T) {
	var mutex sync.Mutex
	var events []string
	record := func(event string) {
		mutex.Lock()
		defer mutex.Unlock()
		events = append(events, event)
	}
	t.Run("group", func(t *testing.T) {
		t.Cleanup(func() { record("first cleanup") })
		t.Cleanup(func() { record("context: " + t.Context().Err().Error()) })
		for range 2 {
			t.Run("one of two", func(t *testing.T) {
				t.Parallel()
				t.Log("running")
				record("parallel")
			})
		}
		t.Run("one of two", func(t *testing.T) {
			record(t.Name())
			t.Skip()
			record("not skipped")
		})
	})
	equal(t, events, []string{"TestSubtests/group/one_of_two#02", "parallel", "parallel", "context: context canceled", "first cleanup"})
}

func TestSubtestNames(t *testing.T) {
	t.Run("a\tb\x00", func(t *testing.T) { equal(t, t.Name(), `TestSubtestNames/a_b\x00`) })
}

func TestGoroutinesMayOutliveTheTest(t *testing.T) {
	go func() { select {} }()
}
