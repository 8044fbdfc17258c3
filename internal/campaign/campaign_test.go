package campaign

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
)

func TestShardsAndResumedRunsRepeatNoCaseAndAddUp(t *testing.T) {
	root, logs := t.TempDir(), t.TempDir()
	t.Setenv(logVariable, logs)
	t.Setenv(bugVariable, "too long to keep") // a kept input is run again on purpose
	latest := map[int]Summary{}
	for _, index := range []int{0, 1, 1} {
		options := fakeOptions(filepath.Join(root, strconv.Itoa(index)))
		options.Shard = Shard{index, 2}
		latest[index] = mustRun(t, options, search.Held)
	}
	ran := map[string]bool{}
	files, _ := filepath.Glob(filepath.Join(logs, "*"))
	for _, file := range files {
		content, _ := os.ReadFile(file)
		for line := range strings.Lines(string(content)) {
			ran[line] = true
		}
	}
	first, out := filepath.Join(root, "0"), filepath.Join(root, "merged")
	merged, err := Merge([]string{root, first}, out)
	if err != nil || merged.Verdict != search.Held || merged.Cases != 3*24 || len(ran) != 3*24 ||
		merged.Schedules != latest[0].Schedules+latest[1].Schedules || merged.Suites[1].RealRuns != 3*6 {
		t.Fatalf("%d different cases ran; merged %+v, %v", len(ran), merged, err)
	}
	if missed := merged.Suites[0].GoalsMissed; !slices.Equal(missed, []string{"out of reach"}) {
		t.Errorf("goals missed: %q", missed)
	}
	mustParse(t, out)

	_, err = Merge([]string{root}, first)
	wantError(t, err, "would overwrite")
	_, err = Run(t.Context(), fakeOptions(out))
	wantError(t, err, "cannot be resumed")
	_, err = Run(t.Context(), fakeOptions(first))
	wantError(t, err, "holds shard 0/2, not 0/1")

	if err := os.RemoveAll(first); err != nil {
		t.Fatal(err)
	}
	merged, err = Merge([]string{root}, out)
	if err != nil || merged.Verdict != search.Inconclusive || !slices.Equal(merged.MissingShards, []int{0}) {
		t.Errorf("without shard 0: got %s, missing %v, %v", merged.Verdict, merged.MissingShards, err)
	}
}

func TestOneBugIsOneGroupUntilItIsFixed(t *testing.T) {
	t.Setenv(bugVariable, "wrong")
	options := fakeOptions(t.TempDir())
	summary := mustRun(t, options, search.Violated)
	groups := summary.Groups
	if len(groups) != 1 || groups[0].Suite != "part" || groups[0].Count != 24 || len(groups[0].Failures) != 2 ||
		groups[0].Failures[0].Operations != 1 {
		t.Fatalf("got groups %+v", groups)
	}
	text := summary.Text("", func(path, _ string) string { return path })
	if strings.Contains(text, "\x1b") || strings.Contains(string(summary.markdown()), "<wrong>") {
		t.Errorf("a failure's text is not escaped:\n%s\n%s", text, summary.markdown())
	}
	out := t.TempDir()
	if merged, err := Merge([]string{options.Folder}, out); err != nil || len(merged.Groups) != 1 {
		t.Fatalf("merged %+v, %v", merged.Groups, err)
	}
	if _, err := os.Stat(filepath.Join(out, summary.Groups[0].File)); err != nil {
		t.Error(err)
	}

	// As if killed between saving the cases and the summary. The same build no longer failing clears nothing.
	t.Setenv(bugVariable, "")
	record := summary.Shards[0]
	record.Failures = nil
	saveRecord(t, options.Folder, record)
	options.Cases = 1
	if record = mustRun(t, options, search.Violated).Shards[0]; record.Replayed != 2 || len(record.Failures) != 2 {
		t.Fatalf("resumed as %+v", record)
	}
	record.Failures[0].Build, record.Failures[1].Build = "older", "older"
	saveRecord(t, options.Folder, record)
	mustRun(t, options, search.Held)

	t.Setenv(bugVariable, "wrong")
	if got := mustRun(t, options, search.Violated).Groups[0].Failures[0]; got.Operations != 1 {
		t.Errorf("when the bug came back: %+v", got)
	}
}

func TestAReplayThatCannotTellClearsNothing(t *testing.T) {
	for before, after := range map[string]string{"wrong": "no verdict", "race": ""} {
		t.Setenv(bugVariable, before)
		options := fakeOptions(t.TempDir())
		options.Suites, options.Cases = options.Suites[:1], 1
		record := mustRun(t, options, search.Violated).Shards[0]
		record.Failures[0].Build = "older"
		saveRecord(t, options.Folder, record)
		t.Setenv(bugVariable, after)
		if before == "race" && hook.RaceEnabled {
			mustRun(t, options, search.Held)
		} else {
			mustRun(t, options, search.Violated)
		}
	}
}

func TestTheEndOfTheBudgetHidesNoOldCase(t *testing.T) {
	options := fakeOptions(t.TempDir())
	mustRun(t, options, search.Held)
	old := casefile.Case{Suite: "part", Mode: casefile.Sampled}
	old.Input = &fakeInput{Suite: "part", Values: []int{1, 2}}
	options.Corpus, options.Budget = t.TempDir(), 100*time.Millisecond
	path, err := old.Save(options.Corpus, "")
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv(bugVariable, "hang")
	doubts := mustRun(t, options, search.Inconclusive).Doubts
	if !slices.Equal(doubts, []string{path + " was not replayed: the budget ended first"}) {
		t.Errorf("got doubts %q", doubts)
	}
}

func TestMergeKeepsWhatOnlyOneRunOfASeedHas(t *testing.T) {
	root, out := t.TempDir(), t.TempDir()
	failure := Failure{Suite: "part", Status: Open, Count: 1, Build: "new"}
	failure.File = failure.caseFile()
	fixedLongAgo := Failure{Suite: "part", Status: Fixed, File: failure.File, Build: "old"}
	saveRecord(t, filepath.Join(root, "a"), ShardRecord{
		Shard: Shard{0, 1}, Runs: 2, Finished: true,
		Suites:   []SuiteTotal{{Name: "part", Cases: 5}},
		Failures: []Failure{fixedLongAgo},
	})
	saveRecord(t, filepath.Join(root, "b"), ShardRecord{
		Shard: Shard{0, 1}, Runs: 1, Finished: true,
		Suites:   []SuiteTotal{{Name: "part", Cases: 3}, {Name: "whole", Cases: 2}},
		Failures: []Failure{failure},
	})
	if err := (&folder{path: filepath.Join(root, "b")}).write(failure.File, nil); err != nil {
		t.Fatal(err)
	}
	for _, merge := range []struct {
		paths []string
		out   string
	}{{[]string{root}, out}, {[]string{out, root}, ""}} {
		merged, err := Merge(merge.paths, merge.out)
		if err != nil || merged.Verdict != search.Violated || merged.Cases != 7 {
			t.Errorf("got %s after %d cases, with %+v, %v", merged.Verdict, merged.Cases, merged.Groups, err)
		}
	}
}

func saveRecord(t *testing.T, path string, record ShardRecord) {
	t.Helper()
	if err := (&folder{path: path}).save(summarize([]ShardRecord{record}, false, nil)); err != nil {
		t.Fatal(err)
	}
}

func TestCrashesAndHangsBecomeCases(t *testing.T) {
	for bug, want := range map[string]string{"crash": "crash fatal error: stack overflow", "hang": "live no answer"} {
		t.Run(bug, func(t *testing.T) {
			t.Setenv(bugVariable, bug)
			options := fakeOptions(t.TempDir())
			options.Cases = 2
			if bug == "hang" {
				if os.Getenv("LOCKSTEP_LONG") == "" {
					t.Skip("waits for timeouts; set LOCKSTEP_LONG=1")
				}
				options.Cases, options.CaseTimeout = 1, time.Second
			}
			summary := mustRun(t, options, search.Violated)
			groups := summary.Groups
			if len(groups) != 1 || groups[0].Invariant+" "+groups[0].Cause != want ||
				summary.Cases != int64(2*options.Cases) {
				t.Fatalf("after %d cases got %+v", summary.Cases, groups)
			}
			failure := summary.Groups[0].Failures[0]
			content, err := os.ReadFile(filepath.Join(options.Folder, failure.File))
			if !failure.Shrunk || !strings.Contains(string(content), `"values": [0, 0]`) {
				t.Errorf("not shrunk: %+v, %v\n%s", failure, err, content)
			}
			if bug == "crash" { // The saved case alone must crash another campaign.
				other := fakeOptions(t.TempDir())
				other.Corpus, other.Cases = filepath.Join(options.Folder, casesFolder), 1
				other.Progress = func(saved Summary) {
					if saved.Cases == 0 && len(saved.Groups) == 1 {
						want = ""
					}
				}
				other.Workers = 1
				if mustRun(t, other, search.Violated); want != "" {
					t.Error("the saved case did not crash before the first new one")
				}
			}
		})
	}
}

func TestAWorkerKilledFromOutsideIsNoViolation(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a killed process looks like one that exited")
	}
	t.Setenv(bugVariable, "killed once")
	t.Setenv(logVariable, t.TempDir())
	summary := mustRun(t, fakeOptions(t.TempDir()), search.Held)
	if summary.Shards[0].LostWorkers != 1 || summary.Cases != 24 {
		t.Errorf("got %+v", summary.Shards[0])
	}
}

func TestWhatCannotBeSaidToHold(t *testing.T) {
	options := fakeOptions(t.TempDir())
	mustRun(t, options, search.Held)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if summary, err := Run(ctx, options); err != nil || summary.Verdict != search.Inconclusive {
		t.Errorf("interrupted: got %s, %v", summary.Verdict, err)
	}
	damaged := filepath.Join(options.Folder, casesFolder, "damaged.json")
	if err := os.WriteFile(damaged, []byte(`{"version": 1, "sui`), 0o600); err != nil {
		t.Fatal(err)
	}
	summary, err := Run(t.Context(), options)
	if err != nil || summary.Verdict != search.Inconclusive || !strings.Contains(summary.Doubts[0], damaged) {
		t.Errorf("with a damaged case: got %s, %q, %v", summary.Verdict, summary.Doubts, err)
	}
	if merged, err := Merge([]string{options.Folder}, ""); err != nil || merged.Verdict != search.Inconclusive {
		t.Errorf("merged with a damaged case: got %s, %v", merged.Verdict, err)
	}
	options = fakeOptions(t.TempDir())
	options.Budget = time.Nanosecond
	mustRun(t, options, search.Inconclusive)
}

func TestRefusals(t *testing.T) {
	options := fakeOptions(t.TempDir())
	for content, want := range map[string]string{
		`{"version": 2, "shards": 7}`: "has version 2",
		`{"version": 1, "shar`:        "summary.json:1:21: damaged",
		`{"total": 3}`:                "not a campaign summary",

		`{"version": 1, "shards": [{"index": 1, "count": 1}]}`:                     "no shard 1/1",
		`{"version": 1, "shards": [{"count": 1, "seed": 2}]}`:                      "seed 2, not 1",
		`{"version": 1, "shards": [{"count": 1, "failures": [{"file": "../x"}]}]}`: `the file "../x" should be`,
	} {
		path := filepath.Join(options.Folder, summaryFile)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := Run(t.Context(), options)
		wantError(t, err, want)
		if after, _ := os.ReadFile(path); string(after) != content {
			t.Errorf("%s was overwritten", content)
		}
	}
	held, err := openFolder(options.Folder)
	if err != nil {
		t.Fatal(err)
	}
	defer held.unlock()
	_, err = Run(t.Context(), options)
	wantError(t, err, "another lockstep")
	_, err = Merge([]string{t.TempDir()}, "")
	wantError(t, err, "no campaign to merge")
	wantError(t, explainFullDisk(&fs.PathError{Op: "write", Path: "x", Err: syscall.ENOSPC}), "the disk is full")
}

func TestFindShard(t *testing.T) {
	for settings, want := range map[string]string{
		"":                                   "0/1",
		"flag=1/3 ID=0 COUNT=2":              "1/3",
		"flag=3/3":                           "I from 0 to N-1",
		"flag=1":                             "expected I/N",
		"ID=2 COUNT=4":                       "2/4",
		"ID=1 MIN=1 MAX=8 COUNT=8":           "0/8",
		"ID=10 MIN=0 MAX=20 STEP=5":          "2/5",
		"ID=1 MIN=1 MAX=7 COUNT=3":           "evenly spaced",
		"ID=x COUNT=3":                       "evenly spaced",
		"ID=5 MIN=5 MAX=5 COUNT=1 SHARDS=8":  "5/8",
		"JOB_COMPLETION_INDEX=3 SHARDS=8":    "3/8",
		"JOB_COMPLETION_INDEX=3":             "set LOCKSTEP_SHARDS",
		"JOB_COMPLETION_INDEX=3 SHARDS=many": "expected I/N",
	} {
		getenv := func(name string) string {
			name = strings.TrimPrefix(strings.TrimPrefix(name, "SLURM_ARRAY_TASK_"), "LOCKSTEP_")
			for setting := range strings.FieldsSeq(settings) {
				if value, found := strings.CutPrefix(setting, name+"="); found {
					return value
				}
			}
			return ""
		}
		shard, err := FindShard(getenv("flag"), getenv)
		if got := fmt.Sprint(shard, err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", settings, got, want)
		}
	}
}

func TestUnrelatedSuitesMakeSeparateGroups(t *testing.T) {
	suites := []SuiteTotal{{Name: "top", Uses: []string{"middle", "right"}}, {Name: "middle", Uses: []string{"left"}}}
	var got []string
	for _, each := range group([]Failure{
		{Suite: "top", Invariant: "live", Status: Open}, {Suite: "left", Invariant: "fifo", Status: Open},
		{Suite: "right", Invariant: "live", Status: Open}, {Suite: "middle", Status: Fixed},
	}, suites) {
		got = append(got, fmt.Sprint(each.Suite, len(each.Failures)))
	}
	if !slices.Equal(got, []string{"left1", "right2"}) {
		t.Errorf("got %v", got)
	}
}

func TestMemoryHistoryIsBoundedAndKeepsItsPeak(t *testing.T) {
	var history []MemorySample
	for second := range 1000 {
		peaked := uint64(1000 - max(second-500, 500-second))
		history = appendSample(history, MemorySample{Seconds: second, WorkerMiB: peaked})
	}
	peak := slices.MaxFunc(history, func(a, b MemorySample) int { return int(a.WorkerMiB) - int(b.WorkerMiB) })
	if len(history) != 24 || history[0].Seconds != 0 || history[23].Seconds != 999 || peak.WorkerMiB != 1000 {
		t.Errorf("got %v", history)
	}
}

// FuzzSummary checks that whatever loads as a summary can be merged and reported.
func FuzzSummary(f *testing.F) {
	f.Add(`{"version":1,"shards":[{"count":2,"suites":[{"name":"a","uses":["a"]}],` +
		`"failures":[{"suite":"a","status":"open","file":"` + Failure{Suite: "a"}.caseFile() + `"}]}]}`)
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, content string) {
		if err := os.WriteFile(filepath.Join(folder, summaryFile), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if merged, err := Merge([]string{folder}, ""); err == nil {
			if _, err := merged.junit(); err != nil || len(merged.markdown()) == 0 ||
				(merged.Verdict == search.Violated) != (len(merged.Groups) > 0) {
				t.Fatalf("merged %+v, %v", merged, err)
			}
		}
	})
}
