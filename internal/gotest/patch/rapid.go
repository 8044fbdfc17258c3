package patch

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
)

// Rapid is the one package outside the standard library that is patched.
const Rapid = "pgregory.net/rapid"

//go:embed _rapid/lockstep.go
var addedToRapid string

var rapidEdits = slices.Concat([]edit{
	insertAfter("checkTB", "tb.Helper()", "if lockstepCheck($1, prop) { return }"),
	start("T.fail", "$0.tb.Helper(); $0.lockstepFails()"),
	start("T.Logf", "if $0.lockstepShows($1, $2) { return }"),
	// Each run initializes rapid again. To list all of Unicode there would take most of a short run's time.
	replace("runesFrom", "expandRangeTable(tables[i], tables[i])", "lockstepListNow($1, tables[i])"),
	replace("runeGen.value", "g.tables[n-1]", "g.lockstepList(n-1)"),
}, each("$0.tb.Helper()", "T.Fail", "T.FailNow"))

// DriveRapid returns the files that change in package rapid, by their names. files has the paths of its Go files.
func DriveRapid(files []string) (map[string]string, error) {
	edited, err := editRapid(files, rapidEdits...)
	if err == nil {
		edited["lockstep.go"] = addedToRapid
	}
	return edited, err
}

// RefuseRapid is for a release that DriveRapid does not fit. Left to itself, rapid would write
// a fail file in every run that fails, and read it in the next.
func RefuseRapid(files []string) (map[string]string, error) {
	const what = "uses a release of rapid other than v1.1 to v1.3"
	return editRapid(files, start("checkTB", fmt.Sprintf("runtime.LockstepEscape(%q)", what)))
}

func editRapid(files []string, edits ...edit) (map[string]string, error) {
	edited, missed, err := editFiles(edits, files, nil)
	if len(missed) > 0 {
		return nil, fmt.Errorf("lockstep cannot drive this rapid, which lacks %s", strings.Join(missed, "; "))
	}
	return edited, err
}
