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

// MakeRapid returns the files that change in package rapid, by their names. files has the paths of its Go files.
func MakeRapid(files []string) (map[string]string, error) {
	edited, missed, err := editFiles(rapidEdits, files, nil)
	if len(missed) > 0 {
		return nil, fmt.Errorf("it lacks %s", strings.Join(missed, "; "))
	}
	if err != nil {
		return nil, err
	}
	edited["lockstep.go"] = addedToRapid
	return edited, nil
}
