package capture

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/formats/jsonscan"
	"github.com/lockstep/lockstep/internal/formats/textfile"
)

// role is the part that a file plays in a capture.
type role int

const (
	noRole role = iota
	depsRole
	recordsRole
	namesRole
)

var (
	usualNames = map[string]role{
		"deps.json":                  depsRole,
		"chip_swimlane_records.json": recordsRole,
		"l2_swimlane_records.json":   recordsRole,
	}
	compressionSuffixes = []string{".gz", ".gzip", ".zst", ".zstd", ".xz", ".bz2", ".lz4", ".lzma", ".br", ".z"}
	archiveSuffixes     = []string{".tar", ".tgz", ".tbz2", ".txz", ".tzst", ".zip", ".7z", ".rar"}
)

// splitName returns a file's name in lower case, apart from a suffix such as ".gz".
func splitName(path string) (stem, compression string) {
	name := strings.ToLower(filepath.Base(path))
	if suffix := filepath.Ext(name); slices.Contains(compressionSuffixes, suffix) {
		return strings.TrimSuffix(name, suffix), suffix
	}
	return name, ""
}

func roleByName(path string) role {
	stem, _ := splitName(path)
	switch {
	case retainedRecords.MatchString(stem):
		return recordsRole
	case strings.HasPrefix(stem, "name_map") && filepath.Ext(stem) == ".json":
		return namesRole
	}
	return usualNames[stem]
}

// roleByContent tells a file's role from its top-level keys. It returns an error
// only with noRole: damage to a file that has a role is left for its parser to report.
func roleByContent(file *textfile.File) (role, error) {
	recordsKeys := []string{"aicore_tasks", "aicpu_tasks", "scheduler_tasks"}
	keys, err := jsonscan.Keys(file, append(recordsKeys, "edges", "nodes", namesKey)...)
	switch {
	case slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(recordsKeys, key) }):
		return recordsRole, nil
	case slices.Contains(keys, "edges") && !slices.Contains(keys, "nodes"):
		return depsRole, nil
	case slices.Equal(keys, []string{namesKey}):
		return namesRole, nil
	case err != nil && bytes.Contains(file.Text, []byte(`"core_types"`)) && !isTrace(file):
		return recordsRole, nil // They were cut short before their first table.
	}
	return noRole, err
}

// isTrace recognizes a Perfetto trace, which often lies beside a capture and is many times its size.
func isTrace(head *textfile.File) bool {
	keys, _ := jsonscan.Keys(head, "traceEvents") // The start of a file is not a whole document.
	return len(keys) > 0
}
