package campaign

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// A source is a shard's record and the folder that holds its cases.
type source struct {
	ShardRecord
	folder string
	origin origin
	// doubts are those of the earlier merge that holds the record, about what that merge could not read.
	doubts []string
}

// An origin is the kind of folder in which a shard's record was found.
type origin int

const (
	ownFolder   origin = iota // the shard's own
	namedMerge                // an earlier merge that is an argument
	nestedMerge               // an earlier merge below an argument
	outputMerge               // the earlier merge that this one replaces
)

// A discovery is a search of one argument of a merge. Whatever it cannot read becomes a doubt,
// and it goes on, so that one bad folder hides no violation in another.
type discovery struct {
	out string
	// root and the keys of visited are absolute paths without links.
	root    string
	visited map[string]bool
	sources []source
	doubts  []string
}

// discover reads every campaign in or below path, following links.
func discover(path, out string) ([]source, []string) {
	if filepath.Base(path) == summaryFile {
		path = filepath.Dir(path)
	}
	d := discovery{out: out, visited: map[string]bool{}}
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		d.visit(path)
	}
	if len(d.sources) == 0 && len(d.doubts) == 0 {
		d.doubts = append(d.doubts, path+" holds no campaign")
	}
	return d.sources, d.doubts
}

func (d *discovery) skip(path string, reason error) {
	d.doubts = append(d.doubts, fmt.Sprintf("%s was not merged: %v", path, reason))
}

func (d *discovery) visit(folder string) {
	resolved, err := resolve(folder)
	if err != nil {
		d.skip(folder, err)
		return
	}
	if d.visited[resolved] {
		return
	}
	d.visited[resolved] = true
	isRoot := d.root == ""
	if isRoot {
		d.root = resolved
	} else if isBelow(d.root, resolved) {
		d.skip(folder, fmt.Errorf("it links to %s, above the folder to merge", resolved))
		return
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		d.skip(folder, err)
	}
	d.read(folder, isRoot, entries)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if entry.IsDir() || !entry.Type().IsRegular() && mayBeFolder(path) {
			d.visit(path)
		}
	}
}

func resolve(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(absolute)
	if errors.Is(err, fs.ErrNotExist) {
		return "", errors.New("it is a link to something that does not exist")
	}
	return resolved, err
}

func isBelow(path, folder string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

// mayBeFolder is true of a link that cannot be followed, since a shard may have been behind it.
func mayBeFolder(path string) bool {
	info, err := os.Stat(path)
	return err != nil || info.IsDir()
}

// read takes the records of the campaign in folder, if it holds one.
func (d *discovery) read(folder string, isRoot bool, entries []fs.DirEntry) {
	if len(entries) == 0 {
		return
	}
	summary, err := loadSummary(folder)
	isOutput := sameFolder(folder, d.out)
	switch {
	case err != nil:
		d.skip(folder, err)
		return
	case summary == nil:
		if !isOutput && hasResults(folder, entries) {
			d.skip(folder, errors.New("it has cases or reports, but no "+summaryFile))
		}
		return
	}
	found := source{folder: folder}
	switch {
	case !summary.Merged:
		found.origin = ownFolder
	case isOutput:
		found.origin = outputMerge
	case isRoot:
		found.origin = namedMerge
	default:
		found.origin = nestedMerge
	}
	if summary.Merged && !isOutput {
		fromRecords := summarize(summary.Shards, true, nil).Doubts
		found.doubts = slices.DeleteFunc(summary.Doubts, func(doubt string) bool {
			return slices.Contains(fromRecords, doubt)
		})
	}
	for _, shard := range summary.Shards {
		found.ShardRecord = shard
		d.sources = append(d.sources, found)
	}
}

// hasResults reports whether a folder has files that a campaign writes beside its summary.
func hasResults(folder string, entries []fs.DirEntry) bool {
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
	}
	cases, _ := os.ReadDir(filepath.Join(folder, casesFolder)) // If it is unreadable, visiting it will say so.
	return len(cases) > 0 || has(markdownFile) && has(junitFile)
}

func sameFolder(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
