package capture

import (
	"path/filepath"
	"regexp"
	"slices"
)

// simpler keeps each retained run in a folder of its own, as swimlane-K/records_eEPOCH.json.
// The runs share the deps.json of the folder above.
var (
	retainedFolder  = regexp.MustCompile(`^(?i)swimlane-\d+$`)
	retainedRecords = regexp.MustCompile(`^records_e\d+\.json$`)
)

func isRetained(records candidate) bool {
	stem, _ := splitName(records.path)
	folder, err := filepath.Abs(filepath.Dir(records.path))
	return retainedRecords.MatchString(stem) || err == nil && retainedFolder.MatchString(filepath.Base(folder))
}

// depsFor returns the files that may be the deps.json of records in folder.
func (f *finder) depsFor(folder string, records []candidate) []candidate {
	own := f.list(folder).deps
	if len(own) > 0 || !slices.ContainsFunc(records, isRetained) {
		return own
	}
	return f.list(filepath.Join(folder, "..")).deps
}

// pairRetainedRuns pairs a deps.json that the user named with the retained runs below it.
func (f *finder) pairRetainedRuns(folder string, deps []candidate) {
	for _, subfolder := range f.list(folder).subfolders {
		if !retainedFolder.MatchString(filepath.Base(subfolder)) {
			continue
		}
		if below := f.list(subfolder); len(below.deps) == 0 && len(below.records) > 0 {
			f.pair(candidates{deps: deps, records: below.records})
		}
	}
}

// excuseSharedDeps takes back the complaint that a deps.json has no records, if a retained run has used it.
func (f *finder) excuseSharedDeps() {
	used := map[string]bool{}
	for _, location := range f.Locations {
		if location.Records != "" && filepath.Dir(location.Records) != filepath.Dir(location.Deps) {
			used[location.Deps] = true
		}
	}
	delete(used, "")
	f.Locations = slices.DeleteFunc(f.Locations, func(lone Location) bool {
		return lone.Records == "" && used[lone.Deps]
	})
	f.Skipped = slices.DeleteFunc(f.Skipped, func(skipped Skipped) bool { return used[skipped.Path] })
}
