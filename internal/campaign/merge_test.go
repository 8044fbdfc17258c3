package campaign

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/search"
)

// writeShard writes a finished shard of 10 cases, with one failure unless status is empty.
func writeShard(t *testing.T, path string, shard Shard, runs int, status Status) {
	t.Helper()
	record := ShardRecord{Shard: shard, Runs: runs, Finished: true, Build: string(status)}
	record.Suites = []SuiteTotal{{Name: "part", Cases: 10}}
	if status != "" {
		failure := Failure{Suite: "part", Status: status, Count: 1, Build: "faulty"}
		failure.File = failure.caseFile()
		record.Failures = []Failure{failure}
		must(t, (&folder{path: path}).write(failure.File, []byte("{}")))
	}
	saveRecord(t, path, record)
}

func link(t *testing.T, target, name string) {
	t.Helper()
	if err := os.Symlink(target, name); err != nil && runtime.GOOS == "windows" {
		t.Skip("cannot make links: ", err)
	} else {
		must(t, err)
	}
}

func mustMerge(t *testing.T, path, out string) Summary {
	t.Helper()
	summary, err := Merge([]string{path}, out)
	must(t, err)
	return summary
}

// Each test changes a night of two shards that held. The result must be the same when merged again.
func TestMergeSkipsNothingInSilence(t *testing.T) {
	first, second := Shard{0, 2}, Shard{1, 2}
	write := func(t *testing.T, path, content string) {
		must(t, (&folder{path: "night"}).write(path, []byte(content)))
	}
	mergeViolated := func(out string, then func(*testing.T)) func(*testing.T) {
		return func(t *testing.T) {
			writeShard(t, "night/1", second, 1, Open)
			mustMerge(t, "night", out)
			then(t)
		}
	}
	remove := func(t *testing.T) { must(t, os.RemoveAll("night/1")) }
	fix := func(t *testing.T) { writeShard(t, "night/1", second, 2, Fixed) }
	const held, violated, inconclusive = search.Held, search.Violated, search.Inconclusive
	for name, test := range map[string]struct {
		change func(*testing.T)
		want   search.Verdict
		cases  int64
		doubt  string
	}{
		"inside a campaign": {func(t *testing.T) {
			writeShard(t, "night", Shard{0, 1}, 1, "")
			writeShard(t, "night/1", second, 1, Open)
		}, violated, 30, "not parts of one campaign"},
		"inside a merge": {func(t *testing.T) {
			mustMerge(t, "night", "night")
			writeShard(t, "night/1", second, 2, Open)
		}, violated, 20, ""},
		"behind a link": {func(t *testing.T) {
			remove(t)
			writeShard(t, "away", second, 1, Open)
			link(t, "../away", "night/1")
		}, violated, 20, ""},
		"reached twice":  {func(t *testing.T) { link(t, "0", "night/latest") }, held, 20, ""},
		"link cycle":     {func(t *testing.T) { link(t, "..", "night/0/up") }, held, 20, ""},
		"link to itself": {func(t *testing.T) { link(t, "x", "night/x") }, inconclusive, 20, "x was not merged"},
		"link upwards":   {func(t *testing.T) { link(t, "..", "night/up") }, inconclusive, 20, "above the folder"},
		"dangling link":  {func(t *testing.T) { link(t, "gone", "night/x") }, inconclusive, 20, "does not exist"},
		"other files":    {func(t *testing.T) { write(t, "logs/0.txt", "") }, held, 20, ""},
		"no summary":     {func(t *testing.T) { write(t, "x/cases/a.json", "") }, inconclusive, 20, "no summary.json"},
		"foreign summary": {func(t *testing.T) { write(t, "summary.json", `{"total": 3}`) },
			inconclusive, 20, "not a campaign summary"},
		"damaged summary": {func(t *testing.T) {
			write(t, "0/summary.json", `{"vers`)
			writeShard(t, "night/1", second, 1, Open)
		}, violated, 10, "damaged"},
		"lost case": {func(t *testing.T) {
			writeShard(t, "night/1", second, 1, Open)
			must(t, os.RemoveAll("night/1/cases"))
		}, violated, 20, "lost one of its cases"},
		"unreadable folder": {func(t *testing.T) {
			if os.Geteuid() <= 0 {
				t.Skip("this user can read any folder")
			}
			must(t, os.Mkdir("night/x", 0))
		}, inconclusive, 20, "permission denied"},
		"gone from a merge":    {mergeViolated("night/old", remove), violated, 20, "only in the earlier merge"},
		"gone from the output": {mergeViolated("night/merged", remove), violated, 20, "only in the earlier merge"},
		"fixed since a merge":  {mergeViolated("night/old", fix), held, 20, ""},
		"fixed since output":   {mergeViolated("night/merged", fix), held, 20, ""},
		"dismissed since output": {mergeViolated("night/merged", func(t *testing.T) {
			writeShard(t, "night/1", second, 2, "")
		}), held, 20, ""},
		"another run of the seed": {mergeViolated("night/old", func(t *testing.T) {
			writeShard(t, "night/1", second, 1, "")
		}), violated, 20, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			writeShard(t, "night/0", first, 1, "")
			writeShard(t, "night/1", second, 1, "")
			test.change(t)
			for range 2 {
				got := mustMerge(t, "night", "night/merged")
				if got.Verdict != test.want || got.Cases != test.cases {
					t.Fatalf("got %s after %d cases, with doubts %q", got.Verdict, got.Cases, got.Doubts)
				}
				wantDoubt(t, got, test.doubt)
			}
			if again := mustMerge(t, "night/merged", ""); again.Verdict != test.want {
				t.Errorf("the merge of the merge is %s", again.Verdict)
			}
		})
	}
}

func TestAnUnwritableFolderIsRefusedBeforeAnyWork(t *testing.T) {
	options := fakeOptions(t.TempDir())
	options.Seed = nil
	must(t, os.WriteFile(filepath.Join(options.Folder, casesFolder), nil, 0o600))
	_, err := Run(t.Context(), options)
	wantError(t, err, "cannot write to the folder")
	wantError(t, err, "shard 0/1, seed ")
	_, err = Merge([]string{"nowhere"}, options.Folder)
	wantError(t, err, "cannot write to the folder")
}

func TestJUnitCountsAndTimes(t *testing.T) {
	content, err := summarize([]ShardRecord{{
		Shard: Shard{0, 1}, Finished: true, Seconds: 28800000,
		Suites: []SuiteTotal{
			{Name: "part", Cases: 1, Seconds: 1.5}, {Name: "whole", Uses: []string{"part"}, Cases: 1, Seconds: 2},
			{Name: "idle"},
		},
		Failures: []Failure{{Suite: "part", File: "a", Status: Open}, {Suite: "whole", File: "b", Status: Open}},
	}}, false, nil).junit()
	must(t, err)
	must(t, xml.Unmarshal(content, &struct{}{}))
	const totals = ` name="lockstep.stress" tests="4" failures="1" errors="1" skipped="2" time="28800000.000">`
	for _, want := range []string{
		"<testsuites" + totals, "<testsuite" + totals,
		`"part" classname="lockstep.stress" time="1.500"`, `complete" classname="lockstep.stress" time="28799996.500"`,
	} {
		if !strings.Contains(string(content), want) {
			t.Errorf("%s is missing from\n%s", want, content)
		}
	}
}
