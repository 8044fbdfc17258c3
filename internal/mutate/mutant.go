package mutate

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/lockstep/lockstep/internal/atomicfile"
)

// A Mutant is one mechanical change to the runtime.
type Mutant struct {
	Kind Kind
	// File is relative to the checkout, with slashes.
	File         string
	Line, Column int
	// Code is what the change is made to, on one line.
	Code string

	source string
	edits  []edit
}

// An edit replaces a range of a file's bytes.
type edit struct {
	from, to int
	text     string
}

// Mutants lists every mutant of the runtime, in the order of the source. The seam is left out: it is how
// lockstep watches the runtime, so a change there would be to the harness.
func (c Checkout) Mutants() ([]Mutant, error) {
	root := os.DirFS(string(c))
	var files []*sourceFile
	err := fs.WalkDir(root, "runtime", func(name string, _ fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case name == "runtime/seam":
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		content, err := fs.ReadFile(root, name)
		if err != nil {
			return err
		}
		file := &sourceFile{name: name, text: string(unixLines(content)), positions: token.NewFileSet()}
		file.syntax, err = parser.ParseFile(file.positions, name, file.text, parser.SkipObjectResolution)
		files = append(files, file)
		return err
	})
	if err != nil {
		return nil, err
	}
	atomics := map[string]map[string]string{}
	for _, file := range files {
		folder := path.Dir(file.name)
		if atomics[folder] == nil {
			atomics[folder] = map[string]string{}
		}
		file.atomics = atomics[folder]
		ast.Inspect(file.syntax, file.noteAtomics)
	}
	var mutants []Mutant
	for _, file := range files {
		ast.Inspect(file.syntax, file.mutate)
		mutants = append(mutants, file.mutants...)
	}
	return mutants, nil
}

// Sample draws so many different mutants, or all if there are fewer. The kinds take turns, since most
// of the code is conditions and calls, and an even draw would hardly ever drop a lock.
func Sample(all []Mutant, count int, seed uint64) []Mutant {
	shuffled := slices.Clone(all)
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(shuffled), func(i, j int) {
		shuffled[i], shuffled[j] = shuffled[j], shuffled[i]
	})
	var sample []Mutant
	for turn := seed % uint64(len(Kinds)); len(sample) < count && len(shuffled) > 0; turn++ {
		kind := Kinds[turn%uint64(len(Kinds))]
		if index := slices.IndexFunc(shuffled, func(each Mutant) bool { return each.Kind == kind }); index >= 0 {
			sample = append(sample, shuffled[index])
			shuffled = slices.Delete(shuffled, index, index+1)
		}
	}
	return sample
}

func (m Mutant) String() string { return fmt.Sprintf("%s:%d: %s: %s", m.File, m.Line, m.Kind, m.Code) }

// Mutated returns the file with the change made.
func (m Mutant) Mutated() string {
	text := m.source
	for _, each := range slices.Backward(m.edits) {
		text = text[:each.from] + each.text + text[each.to:]
	}
	return text
}

// PatchIn returns the path that Save gives the mutant.
func (m Mutant) PatchIn(folder string) string {
	place := strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(m.File, "runtime/"), ".go"), "/", "-")
	// Several changes of one kind can begin at one place, so the length of the code is part of the name.
	return filepath.Join(folder, fmt.Sprintf("%s-%d-%d+%d-%s.patch", place, m.Line, m.Column, len(m.Code), m.Kind))
}

// Save writes the mutant into folder as a patch, which --fault takes, and returns it as a fault.
func (m Mutant) Save(folder string) (Fault, error) {
	file := m.PatchIn(folder)
	patch := diff.Diff("a/"+m.File, []byte(m.source), "b/"+m.File, []byte(m.Mutated()))
	if err := atomicfile.Write(file, fmt.Appendf(nil, "Breaks: %s\n\n%s", m, patch)); err != nil {
		return Fault{}, err
	}
	fault, err := ReadPatch(file)
	fault.Mutant = &m
	return fault, err
}
