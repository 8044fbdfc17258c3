package casefile_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
)

type input struct {
	Capacity int      `json:"capacity"`
	Names    []string `json:"names"`
}

func (i *input) Operations() int { return len(i.Names) }
func (i *input) String() string  { return fmt.Sprint("capacity ", i.Capacity) }

func (i *input) Validate() error {
	if i.Capacity < 1 {
		return errors.New("capacity must be at least 1")
	}
	return nil
}

func newInput(suite string) (search.Input, error) {
	if suite != "ring" {
		return nil, fmt.Errorf("unknown suite %q", suite)
	}
	return &input{}, nil
}

// versionOne is what the first release wrote. It must open for good.
const versionOne = `{
  "version": 1,
  "suite": "ring",
  "summary": "capacity 2",
  "violation": {"invariant": "live", "cause": "deadlock", "message": "no thread can run"},
  "fault": "lost-wakeup",
  "seed": "18446744073709551615",
  "shrunk_from": {"operations": 9, "preemptions": 4, "steps": 80},
  "input": {"capacity": 2, "names": ["<a>", "\"],{:\\"]},
  "schedule": [
    {"thread": 0, "steps": "resume load:1 choose:0"},
    {"thread": 1, "preempts": true, "steps": "start cas:12"}
  ]
}
`

func decode(t *testing.T, text string) *casefile.Case {
	t.Helper()
	decoded, err := casefile.Decode([]byte(text), newInput)
	if err != nil {
		t.Fatal(err)
	}
	return decoded
}

func TestVersionOneOpensWholeAndIsWrittenAlike(t *testing.T) {
	decoded := decode(t, versionOne)
	if size := decoded.Size(); size != (casefile.Size{Operations: 2, Preemptions: 1, Steps: 5}) || decoded.Seed != 1<<64-1 {
		t.Errorf("decoded %+v, of size %+v", decoded, size)
	}
	encoded, err := decoded.Encode()
	if diff := cmp.Diff(versionOne, string(encoded)); diff != "" || err != nil {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestEditorsChangeNothing(t *testing.T) {
	for _, saved := range []string{"\ufeff" + versionOne, strings.ReplaceAll(versionOne, "\n", "\r\n")} {
		if diff := cmp.Diff(decode(t, versionOne), decode(t, saved)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestBadFilesAreRefusedByCause(t *testing.T) {
	edit := func(old, replacement string) string { return strings.Replace(versionOne, old, replacement, 1) }
	for want, text := range map[string]string{
		"the file is empty":             " \n",
		"line 5: the file is truncated": versionOne[:100],
		"line 3: not valid JSON":        edit(`"ring"`, "ring"),
		"exceeded max depth":            strings.Repeat("[", 100_000),
		"text follows":                  versionOne + "{}",
		"not a case file":               `{"tasks": []}`,
		"has version 2":                 edit(`"version": 1`, `"version": 2, "new": 0`),
		`unknown suite "rings"`:         edit(`"ring"`, `"rings"`),
		`unknown mode "fast"`:           edit(`"fault": "lost-wakeup"`, `"mode": "fast"`),
		`no "input"`:                    `{"version": 1, "suite": "ring"}`,
		`unknown field "capacty"`:       edit(`"capacity"`, `"capacty"`),
		`"capacity": found string`:      edit(`"capacity": 2`, `"capacity": "2"`),
		`"capacity" is repeated`:        edit(`"capacity": 2`, `"capacity": 2, "capacity": 3`),
		"capacity must be at least 1":   edit(`"capacity": 2`, `"capacity": 0`),
		`turn 2: "swap:12" is not`:      edit("cas:12", "swap:12"),
		`"cas:-1" is not a step`:        edit("cas:12", "cas:-1"),
		"thread -1 is negative":         edit(`"thread": 1`, `"thread": -1`),
	} {
		if _, err := casefile.Decode([]byte(text), newInput); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSaveStaysInItsFolder(t *testing.T) {
	folder, saved := t.TempDir(), decode(t, versionOne)
	saved.Violation.Invariant = "../../up"
	path, err := saved.Save(folder, "")
	if err != nil || filepath.Dir(path) != folder {
		t.Fatalf("saved as %s: %v", path, err)
	}
	if loaded, err := casefile.Load(path, newInput); err != nil || !cmp.Equal(loaded, saved) {
		t.Errorf("loaded %+v: %v", loaded, err)
	}
}

func FuzzCaseFile(f *testing.F) {
	f.Add([]byte(versionOne))
	f.Fuzz(func(t *testing.T, data []byte) {
		decoded, err := casefile.Decode(data, newInput)
		if err != nil {
			return
		}
		encoded, err := decoded.Encode()
		if err != nil {
			t.Fatal(err)
		}
		if again, err := decode(t, string(encoded)).Encode(); err != nil || string(again) != string(encoded) {
			t.Errorf("%s became %s: %v", encoded, again, err)
		}
	})
}
