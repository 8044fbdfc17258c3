package gotest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/formats/textfile"
	"github.com/lockstep/lockstep/internal/gotest/testjob"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
)

// keptFolder, in a package's own, has the cases that run before its tests are explored.
const keptFolder = "testdata/lockstep"

// A Saved is a case with the file that it is from.
type Saved struct {
	*casefile.Case
	File string
}

// ReadCase reads the case of a user's test.
func ReadCase(path string) (Saved, error) {
	content, err := casefile.ReadFile(path)
	if err != nil {
		return Saved{}, err
	}
	var saved *casefile.Case
	if content, err = textfile.Decode(content); err == nil {
		saved, err = casefile.Decode(content, Inputs)
	}
	if err != nil {
		return Saved{}, fmt.Errorf("%s: %w", path, err)
	}
	return Saved{saved, path}, nil
}

// ReadCases reads each .json file in a folder, apart from hidden ones.
func ReadCases(folder string) ([]Saved, error) {
	entries, err := os.ReadDir(folder)
	var cases []Saved
	for _, entry := range entries {
		if name := entry.Name(); err == nil && filepath.Ext(name) == ".json" && !strings.HasPrefix(name, ".") {
			var next Saved
			next, err = ReadCase(filepath.Join(folder, name))
			cases = append(cases, next)
		}
	}
	return cases, err
}

// keptCases lists a package's. Each is taken to be of that package, which may have been moved since.
func (b *Builder) keptCases(path string) ([]Saved, error) {
	folder := filepath.Join(b.listed[path].Dir, filepath.FromSlash(keptFolder))
	cases, err := ReadCases(folder)
	if errors.Is(err, fs.ErrNotExist) && len(cases) == 0 {
		return nil, nil
	}
	for i := 0; i < len(cases) && err == nil; i++ {
		input, isGoTest := cases[i].Input.(*testjob.Input)
		if !isGoTest {
			return nil, fmt.Errorf("%s is a case of sim.Check, which only --replay runs", cases[i].File)
		}
		input.Package = path
		if relative, err := filepath.Rel(b.options.Folder, cases[i].File); err == nil && filepath.IsLocal(relative) {
			cases[i].File = relative
		}
	}
	return cases, err
}

// Recheck follows a case as far as it fits, and then searches near it. A failure is shrunk and saved as any is.
func (s *Search) Recheck(ctx context.Context, plan *Plan, saved Saved) (Report, error) {
	input := saved.Input.(*testjob.Input)
	report := Report{Input: *input, Kept: saved.File}
	process, release, err := plan.processFor(ctx, saved.Case)
	if IsMissingTest(err) {
		report.Verdict, report.Reason = search.Inconclusive, err.Error()
		return report, nil
	}
	if err != nil {
		return report, err
	}
	defer release()
	report.Outcome, err = process.Do(ctx, driver.Request{Action: driver.Search, Case: saved.Case})
	if err == nil && report.Failed != nil {
		report, err = s.confirm(ctx, process, report, false)
		report.Kept = saved.File
	}
	return report, err
}

// processFor uses the plan's own binary if that is built as the case needs.
func (p *Plan) processFor(ctx context.Context, saved *casefile.Case) (_ testProcess, release func(), err error) {
	input := saved.Input.(*testjob.Input)
	if binary := p.binaries[input.Package]; binary != nil {
		if own := binary.input("", ""); own.Tags == input.Tags && (input.Build == "" || input.Build == own.Build) {
			return binary.reopened(), func() {}, p.builder.requireTest(input)
		}
	}
	options := p.builder.options
	options.Patterns = nil
	handler, release, err := Open(ctx, options, saved)
	if err != nil {
		return testProcess{}, nil, err
	}
	return handler.(testProcess), release, nil
}
