package campaign

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
)

func keep(t *testing.T, path, content string) {
	t.Helper()
	must(t, (&folder{path: path}).write(inputsFile, []byte(content)))
}

func keptIn(t *testing.T, path, suite string) (inputs []string) {
	t.Helper()
	kept, err := loadInputs(path)
	must(t, err)
	for _, input := range kept.Suites[suite] {
		inputs = append(inputs, string(input))
	}
	return inputs
}

func TestInputsAreKeptJoinedAndInherited(t *testing.T) {
	root := t.TempDir()
	var all []string
	for index := range 2 {
		options := fakeOptions(filepath.Join(root, fmt.Sprint(index)))
		options.Shard = Shard{index, 2}
		mustRun(t, options, search.Held)
		first := keptIn(t, options.Folder, "part")
		options.Suites = options.Suites[1:]
		mustRun(t, options, search.Held)
		if second := keptIn(t, options.Folder, "part"); len(first) != 1 || !slices.Equal(first, second) {
			t.Fatalf("one goal keeps %q, and after a run of another suite %q", first, second)
		}
		all = append(all, first...)
	}
	merged := filepath.Join(root, "merged")
	for range 2 {
		mustMerge(t, root, merged)
		if got := keptIn(t, merged, "part"); !slices.Equal(got, all) {
			t.Fatalf("the merge of %q keeps %q", all, got)
		}
	}
	next := fakeOptions(t.TempDir())
	next.Inherit, next.Workers = merged, 1
	mustRun(t, next, search.Held)
	if got := keptIn(t, next.Folder, "part"); !slices.Equal(got, all[:1]) {
		t.Errorf("the next night keeps %q, and not the first that it inherits of %q", got, all)
	}
	next.Inherit = t.TempDir()
	_, err := Run(t.Context(), next)
	wantError(t, err, "holds no campaign to inherit from")
}

func TestAnInputThatWasNotRunIsNotLost(t *testing.T) {
	options, inputs := fakeOptions(t.TempDir()), []fakeInput{}
	for value := range 50 {
		inputs = append(inputs, fakeInput{Suite: "part", Values: []int{value}})
	}
	content, err := json.Marshal(inputs)
	must(t, err)
	keep(t, options.Folder, `{"suites": {"part": `+string(content)+`}}`)
	mustRun(t, options, search.Held)
	const run = 6 // half of the cases are ordinary ones, and one input stands for all of those
	if got := keptIn(t, options.Folder, "part"); len(got) != len(inputs)-run+1 {
		t.Errorf("%d inputs are left", len(got))
	}
}

func TestACrashIsBlamedOnTheKeptInputThatWasRun(t *testing.T) {
	t.Setenv(bugVariable, "race")
	options := fakeOptions(t.TempDir())
	options.Suites, options.Cases = options.Suites[:1], 1
	keep(t, options.Folder, `{"suites": {"part": [{"suite": "part", "values": [0, 0]}]}}`) // no generated input is that short
	failure := mustRun(t, options, search.Violated).Groups[0].Failures[0]
	saved, err := casefile.Load(filepath.Join(options.Folder, failure.File), check.Inputs(fakeSuites()))
	must(t, err)
	if saved.Input.String() != "part[0 0]" || saved.ShrunkFrom != nil && saved.ShrunkFrom.Operations != 2 {
		t.Errorf("the case is %v, shrunk from %v", saved.Input, saved.ShrunkFrom)
	}
}

func TestDamagedInputsAreNamedAndLeftAlone(t *testing.T) {
	for content, want := range map[string]string{
		`{"suites": {"part": [{"val`:             "unexpected end",
		`{"suites": {}} {}`:                      "after top-level value",
		`{}`:                                     `needs "suites"`,
		`{"suites": {"part": [{"value": [1]}]}}`: "input 0 of suite part",
	} {
		options := fakeOptions(t.TempDir())
		keep(t, options.Folder, content)
		_, err := Run(t.Context(), options)
		wantError(t, err, want)
		wantError(t, err, inputsFile)
		if after, _ := os.ReadFile(filepath.Join(options.Folder, inputsFile)); string(after) != content {
			t.Errorf("%s became %s", content, after)
		}
	}
	shard := t.TempDir()
	writeShard(t, shard, Shard{0, 1}, 1, "")
	keep(t, shard, "[")
	if doubts := mustMerge(t, shard, "").Doubts; len(doubts) != 1 || !strings.Contains(doubts[0], inputsFile) {
		t.Errorf("the merge has the doubts %q", doubts)
	}
}
