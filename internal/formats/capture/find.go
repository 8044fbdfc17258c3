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
// together; any other file is paired with its partner in the same folder.
//
// Nothing stops the search. A place that may hold a capture but cannot be read
// becomes a Location with an error, and so does a path that leads to no capture.
func Find(paths []string) Found {
	search := finder{visited: map[string]*visit{}}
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
	search.dropRepeats()
	return search.Found
}

type finder struct {
	Found
	// visited holds folders by their real path, because links may form loops.
	visited map[string]*visit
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
	here := list(folder)
	f.pair(here.candidates)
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
		return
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
			here.deps = preferCertain(list(folder).deps)
		} else if len(here.records) == 0 {
			here.records = preferCertain(list(folder).records)
		}
		f.pair(*here)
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
