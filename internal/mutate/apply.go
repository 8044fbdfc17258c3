package mutate

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// Apply returns the patched content of each file that the fault changes, by
// absolute path; a deleted file has nil. Only Go files that are compiled into
// the runtime count, so a reverted fix may bring its tests and docs along.
func (c Checkout) Apply(fault Fault) (map[string][]byte, error) {
	patched := map[string][]byte{}
	for _, file := range fault.files {
		name := runtimePath(cmp.Or(file.OldName, file.NewName))
		if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			continue
		}
		if !strings.HasPrefix(name, "runtime/") {
			return nil, fmt.Errorf("fault %s changes %s: a fault may change only code under runtime/", fault.ID, name)
		}
		if err := c.applyToFile(patched, name, file); err != nil {
			return nil, fmt.Errorf("fault %s does not apply to %s: %w", fault.ID, name, err)
		}
	}
	if len(patched) == 0 {
		return nil, fmt.Errorf("fault %s changes no Go source under runtime/", fault.ID)
	}
	return patched, nil
}

// runtimePath drops what stands before runtime/ in the name: a/, b/, or the
// folder of another checkout.
func runtimePath(name string) string {
	name = path.Clean(filepath.ToSlash(name))
	if index := strings.Index("/"+name, "/runtime/"); index >= 0 {
		return name[index:]
	}
	return name
}

func (c Checkout) applyToFile(patched map[string][]byte, name string, file *gitdiff.File) error {
	target := filepath.Join(string(c), filepath.FromSlash(name))
	content, seen := patched[target]
	switch {
	case file.IsRename || file.IsCopy || file.IsBinary:
		return errors.New("renames, copies and binary changes are not supported")
	case file.IsDelete:
		patched[target] = nil
		return nil
	case !seen && !file.IsNew:
		var err error
		if content, err = os.ReadFile(target); err != nil {
			return err
		}
	}
	lines := slices.Collect(strings.Lines(string(unixLines(content))))
	for index, hunk := range file.TextFragments {
		var err error
		if lines, err = applyHunk(lines, hunk); err != nil {
			return fmt.Errorf("hunk %d, for line %d: %w", index+1, hunk.OldPosition, err)
		}
	}
	patched[target] = []byte(strings.Join(lines, ""))
	return nil
}

// applyHunk applies a hunk where its old lines stand nearest to the place it
// names. gitdiff's own Apply insists on that place, so any edit above a fault
// would break it.
func applyHunk(lines []string, hunk *gitdiff.TextFragment) ([]string, error) {
	var before, after []string
	for _, line := range hunk.Lines {
		if line.Old() {
			before = append(before, line.Line)
		}
		if line.New() {
			after = append(after, line.Line)
		}
	}
	expected := int(hunk.NewPosition) - 1
	if len(after) == 0 {
		expected++ // such a hunk names the line before it
	}
	expected = min(max(expected, 0), len(lines))
	for distance := range len(lines) + 1 {
		for _, start := range []int{expected - distance, expected + distance} {
			if start >= 0 && start+len(before) <= len(lines) && slices.Equal(lines[start:start+len(before)], before) {
				return slices.Replace(lines, start, start+len(before), after...), nil
			}
		}
	}
	return nil, errors.New("its lines are not in the file")
}
