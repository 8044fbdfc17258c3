package capture

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/formats/textfile/textfiletest"
)

const (
	chip  = "chip_swimlane_records.json"
	older = "l2_swimlane_records.json"
	zstd  = "\x28\xb5\x2f\xfd"
	// linkTo starts the content of a file that is to be a symbolic link.
	linkTo = "link to "
)

type tree map[string]string

func (files tree) create(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	for path, content := range files {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if target, isLink := strings.CutPrefix(content, linkTo); isLink {
			if err := os.Symlink(target, path); err != nil {
				t.Skip("this system allows no links: ", err)
			}
		} else if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// expectFound reads what arguments lead to. Each wanted line is the start of "read DEPS RECORDS",
// "error MESSAGE" or "skipped MESSAGE".
func expectFound(t *testing.T, arguments string, want ...string) {
	t.Helper()
	found := Find(strings.Fields(arguments))
	var got []string
	for _, location := range found.Locations {
		if _, err := location.Read(); err != nil {
			got = append(got, fmt.Sprint("error ", err))
		} else {
			got = append(got, "read "+location.Deps+" "+location.Records)
		}
	}
	for _, skipped := range found.Skipped {
		got = append(got, "skipped "+skipped.Message)
	}
	starts := func(line, start string) bool { return strings.HasPrefix(filepath.ToSlash(line), start) }
	if !slices.EqualFunc(got, want, starts) {
		t.Errorf("%s: got\n%s\nwant\n%s", arguments, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestFindAccountsForEverythingInAFolder(t *testing.T) {
	const usual = "read deps.json " + chip
	otherDeps := someDeps + "\n"
	otherRecords := someRecords + "\n"
	for name, each := range map[string]struct {
		files tree
		want  []string
	}{
		"renamed": {
			tree{
				"a.json": someRecords, "b": textfiletest.Gzip(t, someDeps),
				"t.json": `{"traceEvents": [`, "log": "{text",
			},
			[]string{"read b a.json"},
		},
		"renamed and cut short": {
			tree{"a.json": `{"metadata": {"core_types": [`, "b.json": someDeps},
			[]string{"error a.json:1:30: truncated"},
		},
		"gzipped": {
			tree{"deps.json.gz": textfiletest.Gzip(t, someDeps), chip: textfiletest.Gzip(t, someRecords)},
			[]string{"read deps.json.gz " + chip},
		},
		"gzipped copies": {
			tree{
				"deps.json": someDeps, "deps.json.gz": textfiletest.Gzip(t, someDeps),
				chip: someRecords, chip + ".gz": textfiletest.Gzip(t, someRecords),
			},
			[]string{usual, "skipped deps.json.gz: a copy of deps.json", "skipped " + chip + ".gz: a copy of"},
		},
		"gzipped files of another run": {
			tree{
				"deps.json": someDeps, "deps.json.gz": textfiletest.Gzip(t, otherDeps),
				chip: someRecords, chip + ".gz": textfiletest.Gzip(t, otherRecords),
			},
			[]string{usual, "read deps.json.gz " + chip + ".gz"},
		},
		"a second deps.json": {
			tree{"deps.json": someDeps, "deps.json.gz": textfiletest.Gzip(t, otherDeps), chip: someRecords},
			[]string{usual, "error deps.json.gz: the records beside it go with another"},
		},
		"several records": {
			tree{"deps.json": someDeps, chip: someRecords, older: otherRecords, "a.json.1": otherRecords + " "},
			[]string{usual, "read deps.json " + older, "read deps.json a.json.1"},
		},
		"records of either graph": {
			tree{"deps.json": someDeps, chip: someRecords, "a.json": otherRecords, "b.json": otherDeps},
			[]string{usual, "error a.json: deps.json and b.json could both be"},
		},
		"one file of two": {
			tree{"a/deps.json": someDeps, "b/" + chip: someRecords, "graph.json": someDeps},
			[]string{"error a/deps.json: its partner is missing", "error b/" + chip + ": its partner", "skipped graph"},
		},
		"other compression": {
			tree{"a/deps.json.zst": zstd, "a/" + chip: someRecords, "b/x.json.zst": zstd},
			[]string{"error a/deps.json.zst: the file is compressed with zstd", "error b/x.json.zst: the file is"},
		},
		"archives": {
			tree{"deps.json": someDeps, chip: someRecords, "rank1.tar.zst": zstd, "rank2.zip": "PK\x03\x04"},
			[]string{usual, "error rank1.tar.zst: the file is", "error rank2.zip: the file is a zip archive"},
		},
		"files that are not captures": {
			tree{
				"deps.json": someDeps, chip: someRecords, "._deps.json": "\x00\x05", "a.out": "\x7fELF\x00",
				"config.json": "{,}", "inputs.npz": "PK\x03\x04", "trace.json.zst": zstd,
			},
			[]string{usual, "skipped config.json:1:2", "skipped inputs.npz", "skipped trace.json.zst"},
		},
		"nested and hidden": {
			tree{"deps.json": someDeps, chip: someRecords, ".d/deps.json": someDeps, ".d/" + chip: someRecords},
			[]string{usual, "read .d/deps.json .d/" + chip},
		},
		"links": {
			tree{
				"d/deps.json": someDeps, "d/" + chip: someRecords, "d/up": linkTo + "..",
				"gone": linkTo + "nowhere", "self": linkTo + "self",
			},
			[]string{
				"error gone: this symbolic link", "error self: this symbolic link", "read d/deps.json",
				"skipped d/up: the same folder as .",
			},
		},
		"retained runs": {
			tree{"deps.json": someDeps, "swimlane-0/records_e1.json": someRecords, "swimlane-1/a.json": someRecords},
			[]string{"read deps.json swimlane-0/records_e1.json", "read deps.json swimlane-1/a.json"},
		},
		"retained runs beside a plain one": {
			tree{
				"deps.json": someDeps, chip: someRecords, "swimlane-0/records_e1.json": "{",
				"swimlane-1/records_e2.json": someRecords, "swimlane-1/deps.json": someDeps,
			},
			[]string{usual, "error swimlane-0/records_e1.json:1:2: truncated", "read swimlane-1/deps.json"},
		},
		"records below a graph that is not theirs": {
			tree{"deps.json": someDeps, "d0/" + chip: someRecords},
			[]string{"error deps.json: its partner is missing", "error d0/" + chip + ": its partner"},
		},
		"nothing": {tree{"x.json": "{}"}, []string{"error .: no capture in or below"}},
	} {
		t.Run(name, func(t *testing.T) {
			each.files.create(t)
			expectFound(t, ".", each.want...)
		})
	}
}

func TestFindFollowsItsArguments(t *testing.T) {
	tree{
		"run/r0/deps.json": someDeps, "run/r0/" + chip: someRecords,
		"run/r1/a.json": someRecords, "run/r1/b.json": someDeps, "linked/r1": linkTo + "../run/r1",
		"lone/deps.json": someDeps, "other/" + older: someRecords, "none/x.json": "{}",
		"cut/deps.json": someDeps, "cut/" + chip: "{",
	}.create(t)
	const first, second = "read run/r0/deps.json run/r0/" + chip, "read run/r1/b.json run/r1/a.json"
	expectFound(t, "run run/r0/ run/r0/deps.json", first, second)
	expectFound(t, "run/r0/deps.json run/r1/b.json", first, second)
	expectFound(t, "linked", "read linked/r1/b.json linked/r1/a.json")
	expectFound(t, "other/"+older+" lone/deps.json", "read lone/deps.json other/"+older)
	expectFound(t, "other/"+older, "error other/"+older+": its partner is missing: no deps.json in other")
	expectFound(t, "none absent run/r0", "error none: no capture", "error ", first)
	expectFound(t, "none/x.json", "error none/x.json:1:1: unknown format")
	expectFound(t, "cut/deps.json cut/"+chip, "error cut/"+chip+":1:2: truncated")
}

func TestFindPairsARetainedRunHoweverItIsNamed(t *testing.T) {
	tree{"d/deps.json": someDeps, "d/swimlane-0/records_e1.json": someRecords, "d/name_map.json": "{}"}.create(t)
	for _, arguments := range []string{
		"d", "d/swimlane-0", "d/swimlane-0/records_e1.json", "d/deps.json", "d/deps.json d/name_map.json d/swimlane-0",
	} {
		expectFound(t, arguments, "read d/deps.json d/swimlane-0/records_e1.json")
	}
	expectFound(t, "d/name_map.json", "error d/name_map.json: a name_map is no capture")
	t.Chdir("d/swimlane-0")
	expectFound(t, ".", "read ../deps.json records_e1.json")
}

func TestNamesComeFromTheMapsBesideACapture(t *testing.T) {
	const names = `{"level": 2, "callable_id_to_name": {"1": "QK", "2": "SF", "3": null}}`
	for _, each := range []struct {
		files         tree
		name, problem string
	}{
		{tree{"name_map_Test_basic.json": names}, "QK+SF", ""},
		{tree{"swimlane-0/name_map.json.gz": textfiletest.Gzip(t, names)}, "QK+SF", ""},
		{tree{"renamed.json": names}, "QK+SF", ""},
		{tree{"name_map.json": `{"2": "SF", "comment": []}`}, "SF", ""},
		{tree{"name_map_a.json": names, "name_map_b.json": `{"1": "QK"}`}, "QK+SF", ""},
		{tree{"name_map_a.json": names, "name_map_b.json": `{"1": "PV"}`}, "", "disagree on kernel 1"},
		{tree{"name_map.json": strings.Replace(names, "2", "3", 1)}, "", "only level 2"},
		{tree{"name_map.json": names[:30]}, "", "truncated"},
		{tree{"name_map.json": `{"names": {}}`}, "", `expected "callable_id_to_name"`},
		{tree{"name_map.json": `{"1": "QK", "01": "PV"}`}, "", "named twice"},
	} {
		each.files["deps.json"] = someDeps
		each.files["swimlane-0/records_e1.json"] = someRecords
		each.files.create(t)
		read, err := Find([]string{"."}).Locations[0].Read()
		if err != nil {
			t.Fatal(err)
		}
		name, problem := read.Name(0, AIC, AIV), strings.Join(read.NameProblems, "")
		if name != each.name || !strings.Contains(problem, each.problem) || each.problem == "" && problem != "" {
			t.Errorf("%v: got %q and the problem %q", each.files, name, problem)
		}
	}
}

func TestFindReportsAFolderThatItMayNotRead(t *testing.T) {
	tree{"closed/deps.json": someDeps, "open/deps.json": someDeps, "open/" + chip: someRecords}.create(t)
	if err := os.Chmod("closed", 0); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = os.Chmod("closed", 0o700) }()
	if _, err := os.ReadDir("closed"); err == nil {
		t.Skip("permissions do not bind this user")
	}
	expectFound(t, ".", "error open closed: permission denied", "read open/deps.json")
}
