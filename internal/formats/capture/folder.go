package capture

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/formats/jsonscan"
	"github.com/lockstep/lockstep/internal/formats/textfile"
)

// listing sorts the entries of one folder. Files that are plainly something else, such as logs, are left out.
type listing struct {
	candidates
	subfolders []string
	// problems holds the entries that could not be looked into.
	problems Found
	// unopenedJSON holds the .json files whose text could not be read.
	unopenedJSON []Location
}

func newListing(folder string) *listing {
	here := new(listing)
	entries, err := os.ReadDir(folder)
	if err != nil {
		here.problems.fail(folder, err)
	}
	for _, entry := range entries {
		here.addEntry(filepath.Join(folder, entry.Name()), entry)
	}
	// Beside a capture such a file is probably its trace. Elsewhere it may be the capture.
	for _, file := range here.unopenedJSON {
		if len(here.records) > 0 {
			here.problems.skip(file.Path, file.Err)
		} else {
			here.problems.fail(file.Path, file.Err)
		}
	}
	return here
}

func (l *listing) addEntry(path string, entry fs.DirEntry) {
	info, err := os.Stat(path)
	if err != nil && entry.Type()&fs.ModeSymlink != 0 {
		err = fmt.Errorf("%s: this symbolic link cannot be followed: %w", path, errors.Unwrap(err))
	}
	if err == nil && info.IsDir() {
		l.subfolders = append(l.subfolders, path)
		return
	}
	isSpecial := err == nil && !info.Mode().IsRegular()
	if isSpecial {
		err = notRegular(path) // Opening a named pipe would wait for a writer.
	}
	switch usual := roleByName(path); {
	case usual != noRole:
		l.add(usual, candidate{path: path, certain: true, err: err})
	case isSpecial:
		l.problems.skip(path, err)
	case err != nil:
		l.problems.fail(path, err)
	default:
		l.addByContent(path)
	}
}

func notRegular(path string) error { return fmt.Errorf("%s: not a regular file or a folder", path) }

func (l *listing) addByContent(path string) {
	stem, _ := splitName(path)
	suffix := filepath.Ext(stem)
	file, err := readIfObject(path)
	isBinary := errors.Is(err, textfile.ErrNotText)
	switch {
	case err != nil && slices.Contains(archiveSuffixes, suffix), suffix == "" && errors.Is(err, textfile.ErrPacked):
		l.problems.fail(path, err)
	case isBinary && (suffix != ".json" || isAppleDouble(stem)):
	case err != nil && suffix == ".json":
		l.unopenedJSON = append(l.unopenedJSON, Location{Path: path, Err: err})
	case err != nil:
		l.problems.skip(path, err)
	case file != nil:
		found, err := roleByContent(file)
		l.add(found, candidate{path: path})
		if err != nil && suffix == ".json" {
			l.problems.skip(path, err)
		}
	}
}

// isAppleDouble recognizes the files in which macOS keeps the attributes of others, such as "._deps.json".
func isAppleDouble(name string) bool { return strings.HasPrefix(name, "._") }

// readIfObject reads a file that starts as a capture's files do. It returns nil for any other text.
func readIfObject(path string) (*textfile.File, error) {
	head, err := textfile.Head(path)
	if err != nil || jsonscan.New(head).Peek() != '{' || isTrace(head) {
		return nil, err
	}
	return textfile.Read(path)
}
