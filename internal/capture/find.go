package capture

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/jsonscan"
	"github.com/lockstep/lockstep/internal/textfile"
)

// Location names the two files of one device's capture.
type Location struct{ Deps, Records string }

// Read reads both files.
func (l Location) Read() (*Deps, *Records, error) {
	file, err := textfile.Read(l.Records)
	if err != nil {
		return nil, nil, err
	}
	records, err := ParseRecords(file)
	if err != nil {
		return nil, nil, err
	}
	if file, err = textfile.Read(l.Deps); err != nil {
		return nil, nil, err
	}
	deps, err := ParseDeps(file)
	return deps, records, err
}

type role int

const (
	depsRole role = iota
	recordsRole
	noRole
)

var (
	roleNames  = [noRole]string{"deps.json", "swimlane records (chip_swimlane_records.json)"}
	usualNames = map[string]role{"deps.json": depsRole, "chip_swimlane_records.json": recordsRole, "l2_swimlane_records.json": recordsRole}
)

// candidates holds the paths found for each role.
type candidates [noRole][]string

// Find locates the captures that paths name. A folder is searched with all the
// folders below it. A lone pair of files belongs together; any other file is
// paired with its partner in the same folder.
func Find(paths []string) ([]Location, error) {
	search := finder{visited: map[string]bool{}}
	var named candidates
	for _, path := range paths {
		info, err := os.Stat(path)
		switch {
		case err != nil:
		case info.IsDir():
			err = search.tree(path)
		case !info.Mode().IsRegular():
			err = fmt.Errorf("%s: not a regular file or a folder", path)
		default:
			err = named.add(filepath.Clean(path))
		}
		if err != nil {
			return nil, err
		}
	}
	if err := search.pair(named); err != nil {
		return nil, err
	}
	return search.found, nil
}

func (c *candidates) add(path string) error {
	found, err := sniff(path)
	if found != noRole && !slices.Contains(c[found], path) {
		c[found] = append(c[found], path)
	}
	return err
}

// sniff tells a file's role from its keys. Damage after the telling key is left for the parser to report.
func sniff(path string) (role, error) {
	file, err := textfile.Read(path)
	if err != nil {
		return noRole, err
	}
	scanner := jsonscan.New(file)
	for key := range scanner.Object("edges", "aicore_tasks", "aicpu_tasks", "scheduler_tasks") {
		if key == "edges" {
			return depsRole, nil
		}
		return recordsRole, nil
	}
	if err := scanner.Finish(); err != nil {
		return noRole, err
	}
	return noRole, file.Errorf(0, `unknown format: expected a deps.json (with "edges") or swimlane records (with "aicore_tasks")`)
}

type finder struct {
	found   []Location
	visited map[string]bool // by real path, because links may form loops; true if a capture is in or below it
}

func (f *finder) tree(root string) error {
	hasCapture, err := f.walk(root)
	if err == nil && !hasCapture {
		return fmt.Errorf("%s: no capture in or below this folder: expected %s and %s", root, roleNames[depsRole], roleNames[recordsRole])
	}
	return err
}

func (f *finder) walk(folder string) (hasCapture bool, err error) {
	resolved, err := filepath.EvalSymlinks(folder)
	if err == nil {
		resolved, err = filepath.Abs(resolved)
	}
	if earlier, seen := f.visited[resolved]; seen || err != nil {
		return earlier, err
	}
	f.visited[resolved] = false
	here, subfolders, err := list(folder)
	if err != nil {
		return false, err
	}
	if hasCapture = len(here[depsRole])+len(here[recordsRole]) > 0; hasCapture {
		if err := f.accept(folder, here); err != nil {
			return false, err
		}
	}
	for _, subfolder := range subfolders {
		below, err := f.walk(subfolder)
		if err != nil {
			return false, err
		}
		hasCapture = hasCapture || below
	}
	f.visited[resolved] = hasCapture
	return hasCapture, nil
}

// list finds a folder's capture files and subfolders. A folder also holds
// traces and other JSON, so those are opened only if a usual name is absent.
func list(folder string) (found candidates, subfolders []string, err error) {
	entries, err := os.ReadDir(folder)
	var others []string
	for _, entry := range entries {
		path, name := filepath.Join(folder, entry.Name()), strings.ToLower(entry.Name())
		info, statErr := os.Stat(path)
		switch usual, isUsual := usualNames[name]; {
		case strings.HasPrefix(name, "."):
		case statErr == nil && info.IsDir():
			subfolders = append(subfolders, path)
		case statErr == nil && !info.Mode().IsRegular():
		case isUsual:
			found[usual] = append(found[usual], path)
		case statErr == nil && strings.HasSuffix(name, ".json"):
			others = append(others, path)
		}
	}
	if len(found[depsRole]) > 0 && len(found[recordsRole]) > 0 {
		return found, subfolders, err
	}
	var renamed candidates
	for _, path := range others {
		_ = renamed.add(path) // What is not a capture is not our business.
	}
	if len(found[recordsRole]) == 0 {
		found[recordsRole] = renamed[recordsRole]
	}
	// Many graph formats have "edges", so alone such a file is no sign of a capture.
	if len(found[depsRole]) == 0 && len(found[recordsRole]) > 0 {
		found[depsRole] = renamed[depsRole]
	}
	return found, subfolders, err
}

func (f *finder) pair(named candidates) error {
	if len(named[depsRole]) == 1 && len(named[recordsRole]) == 1 {
		return f.accept(filepath.Dir(named[depsRole][0]), named)
	}
	var folders []string
	byFolder := map[string]*candidates{}
	for each, paths := range named {
		for _, path := range paths {
			folder := filepath.Dir(path)
			if byFolder[folder] == nil {
				byFolder[folder], folders = &candidates{}, append(folders, folder)
			}
			byFolder[folder][each] = append(byFolder[folder][each], path)
		}
	}
	for _, folder := range folders {
		here := byFolder[folder]
		beside, _, err := list(folder)
		for each := range here {
			if len(here[each]) == 0 {
				here[each] = beside[each]
			}
		}
		if err := errors.Join(err, f.accept(folder, *here)); err != nil {
			return err
		}
	}
	return nil
}

func (f *finder) accept(folder string, here candidates) error {
	for each, paths := range here {
		if len(paths) == 0 {
			return fmt.Errorf("%s: its partner is missing: no %s in %s", here[1-each][0], roleNames[each], folder)
		}
		if len(paths) > 1 {
			return fmt.Errorf("%s and %s could both be the %s: name the two files of one capture", paths[0], paths[1], roleNames[each])
		}
	}
	if location := (Location{here[depsRole][0], here[recordsRole][0]}); !slices.Contains(f.found, location) {
		f.found = append(f.found, location)
	}
	return nil
}
