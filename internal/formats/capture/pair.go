package capture

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/lockstep/lockstep/internal/formats/textfile"
)

const (
	depsName    = "deps.json"
	recordsName = "swimlane records (chip_swimlane_records.json)"
)

// candidate is a file that may be half of a capture.
type candidate struct {
	path string
	// certain marks a file that has a usual name, or that the user named.
	certain bool
	// err is set if the file must not be opened.
	err error
}

// candidates holds files that may belong together.
type candidates struct{ deps, records, names []candidate }

func (c *candidates) add(part role, file candidate) {
	switch {
	case part == depsRole && !slices.Contains(c.deps, file):
		c.deps = append(c.deps, file)
	case part == recordsRole && !slices.Contains(c.records, file):
		c.records = append(c.records, file)
	case part == namesRole && !slices.Contains(c.names, file):
		c.names = append(c.names, file)
	}
}

// preferCertain returns the certain files, or all of them if none is.
func preferCertain(files []candidate) []candidate {
	certain := slices.DeleteFunc(slices.Clone(files), func(file candidate) bool { return !file.certain })
	if len(certain) == 0 {
		return files
	}
	return certain
}

// pair gives each file of records its deps.json, and accounts for every file that is left over.
func (f *Found) pair(files candidates) {
	allDeps := f.withoutCopies(files.deps)
	accounted := map[string]bool{}
	for _, records := range f.withoutCopies(files.records) {
		location := Location{Path: records.path, Records: records.path}
		partners := partnersOf(records, allDeps)
		switch len(partners) {
		case 0:
			location.Err = cmp.Or(records.err, missingPartner(records.path, depsName))
		case 1:
			location.Deps = partners[0].path
			location.Err = cmp.Or(records.err, partners[0].err)
		default:
			location.Err = fmt.Errorf("%s: %s and %s could both be its %s: name the two files of one capture",
				records.path, partners[0].path, partners[1].path, depsName)
		}
		for _, deps := range partners {
			accounted[deps.path] = true
		}
		f.Locations = append(f.Locations, location)
	}
	for _, deps := range allDeps {
		if !accounted[deps.path] {
			f.addUnpaired(deps, len(files.records) > 0)
		}
	}
}

func (f *Found) addUnpaired(deps candidate, besideRecords bool) {
	err := cmp.Or(deps.err, missingPartner(deps.path, recordsName))
	if besideRecords {
		err = cmp.Or(deps.err, fmt.Errorf("%s: the records beside it go with another %s, and this is no copy of that",
			deps.path, depsName))
	}
	if deps.certain {
		f.Locations = append(f.Locations, Location{Path: deps.path, Deps: deps.path, Err: err})
	} else {
		f.skip(deps.path, err) // Many graph formats have "edges", so alone such a file is no sign of a capture.
	}
}

func missingPartner(path, partner string) error {
	return fmt.Errorf("%s: its partner is missing: no %s in %s", path, partner, filepath.Dir(path))
}

// partnersOf returns the files that could be the deps.json of records. Usual names
// go together, and among those a gzipped file goes with a gzipped one.
func partnersOf(records candidate, allDeps []candidate) []candidate {
	if !records.certain {
		return allDeps
	}
	partners := preferCertain(allDeps)
	_, wanted := splitName(records.path)
	alike := slices.DeleteFunc(slices.Clone(partners), func(deps candidate) bool {
		_, compression := splitName(deps.path)
		return compression != wanted
	})
	if len(alike) == 1 && alike[0].certain {
		return alike
	}
	return partners
}

// withoutCopies keeps one of the files that have the same text, such as a file and its gzipped copy.
func (f *Found) withoutCopies(files []candidate) []candidate {
	if len(files) < 2 {
		return files
	}
	var kept []candidate
	originals := map[[sha256.Size]byte]string{}
	for _, certain := range []bool{true, false} {
		for _, file := range files {
			if file.certain != certain {
				continue
			}
			sum, readable := file.digest()
			if original, isCopy := originals[sum]; isCopy && readable {
				f.skip(file.path, fmt.Errorf("%s: a copy of %s", file.path, original))
				continue
			}
			originals[sum] = file.path
			kept = append(kept, file)
		}
	}
	return kept
}

// digest hashes the file's text. Why a file is not readable is reported when it is read for the audit.
func (c candidate) digest() (sum [sha256.Size]byte, readable bool) {
	if c.err != nil {
		return sum, false
	}
	file, err := textfile.Read(c.path)
	if err != nil {
		return sum, false
	}
	return sha256.Sum256(file.Text), true
}
