package capture

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/lockstep/lockstep/internal/formats/textfile"
)

// Find locates the captures that paths name. A folder is searched with all the
// folders below it, through symbolic links. A lone pair of files belongs
// together; any other file is paired with its partner in the same folder, or
// for a retained run in the one above.
//
// Nothing stops the search. A place that may hold a capture but cannot be read
// becomes a Location with an error, and so does a path that leads to no capture.
func Find(paths []string) Found {
	search := finder{visited: map[string]*visit{}, listings: map[string]*listing{}}
	var named candidates
	for _, path := range paths {
		info, err := os.Stat(path)
		switch {
		case err != nil:
			search.fail(path, err)
		case info.IsDir():
			search.tree(path)
		case !info.Mode().IsRegular():
			search.fail(path, notRegular(path))
		default:
			search.addNamed(&named, filepath.Clean(path))
		}
	}
	search.pairNamed(named)
	search.excuseSharedDeps()
	search.dropRepeats()
	search.findNames()
	return search.Found
}

type finder struct {
	Found
	// visited holds folders by their real path, because links may form loops.
	visited map[string]*visit
	// listings saves listing a folder again for each retained run below it.
	listings map[string]*listing
}

func (f *finder) list(folder string) *listing {
	if f.listings[folder] == nil {
		f.listings[folder] = newListing(folder)
	}
	return f.listings[folder]
}

// visit remembers the search of a folder.
type visit struct {
	path        string
	hasLocation bool // in the folder or below it
}

func (f *finder) tree(root string) {
	if !f.walk(filepath.Clean(root)) {
		f.fail(root, fmt.Errorf("%s: no capture in or below this folder: expected %s and %s",
			root, depsName, recordsName))
	}
}

func (f *finder) walk(folder string) (hasLocation bool) {
	resolved, err := realPath(folder)
	if err != nil {
		f.fail(folder, err)
		return true
	}
	if earlier := f.visited[resolved]; earlier != nil {
		if earlier.path != folder {
			f.skip(folder, fmt.Errorf("%s: the same folder as %s", folder, earlier.path))
		}
		return earlier.hasLocation
	}
	current := &visit{path: folder}
	f.visited[resolved] = current
	before := len(f.Locations)
	here := f.list(folder)
	f.pair(candidates{deps: f.depsFor(folder, here.records), records: here.records})
	f.Locations = append(f.Locations, here.problems.Locations...)
	f.Skipped = append(f.Skipped, here.problems.Skipped...)
	current.hasLocation = len(f.Locations) > before
	for _, subfolder := range here.subfolders {
		if f.walk(subfolder) {
			current.hasLocation = true
		}
	}
	return current.hasLocation
}

func realPath(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil || filepath.IsAbs(resolved) {
		return resolved, err
	}
	// The working folder may be behind a link too, and ".." leads out of its real place.
	working, err := os.Getwd()
	if err != nil {
		return "", err
	}
	working, err = filepath.EvalSymlinks(working)
	return filepath.Join(working, resolved), err
}

// addNamed finds the role of a file that the user named. If the file is too damaged to show one, its name may.
func (f *finder) addNamed(named *candidates, path string) {
	part := noRole
	file, err := textfile.Read(path)
	if err == nil {
		part, err = roleByContent(file)
	}
	if part == noRole {
		part = roleByName(path)
	}
	switch {
	case part != noRole:
		named.add(part, candidate{path: path, certain: true})
	case err != nil:
		f.fail(path, err)
	default:
		f.fail(path, file.Errorf(0,
			`unknown format: expected a deps.json (with "edges") or swimlane records (with "aicore_tasks")`))
	}
}

func (f *finder) pairNamed(named candidates) {
	if len(named.deps) == 1 && len(named.records) == 1 {
		f.pair(named)
		f.Locations[len(f.Locations)-1].names = named.names
		return
	}
	if len(named.deps)+len(named.records) == 0 {
		for _, file := range named.names {
			f.fail(file.path, fmt.Errorf("%s: a name_map is no capture: give its folder", file.path))
		}
	}
	byFolder := map[string]*candidates{}
	for part, files := range map[role][]candidate{depsRole: named.deps, recordsRole: named.records} {
		for _, file := range files {
			folder := filepath.Dir(file.path)
			if byFolder[folder] == nil {
				byFolder[folder] = &candidates{}
			}
			byFolder[folder].add(part, file)
		}
	}
	for _, folder := range slices.Sorted(maps.Keys(byFolder)) {
		here := byFolder[folder]
		if len(here.deps) == 0 {
			here.deps = preferCertain(f.depsFor(folder, here.records))
		} else if len(here.records) == 0 {
			here.records = preferCertain(f.list(folder).records)
			f.pairRetainedRuns(folder, here.deps)
		}
		f.pair(*here)
	}
}

// findNames gives each capture the name_map files beside its records, or else those beside its deps.json.
func (f *finder) findNames() {
	for index := range f.Locations {
		location := &f.Locations[index]
		for _, file := range []string{location.Records, location.Deps} {
			if location.Err == nil && len(location.names) == 0 {
				location.names = preferCertain(f.list(filepath.Dir(file)).names)
			}
		}
	}
}

// dropRepeats keeps the first mention of what several arguments lead to.
func (f *finder) dropRepeats() {
	seen := map[[2]string]bool{}
	f.Locations = slices.DeleteFunc(f.Locations, func(location Location) bool {
		key := [2]string{location.Path, location.Deps}
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}
