package mutate_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/lockstep/lockstep/internal/check/checktest"
	"github.com/lockstep/lockstep/internal/mutate"
)

const queue = `package queue

const small = 1 < 2

type queue struct {
	count atomic.Int32
}

func (q *queue) put(n int) {
	q.mutex.Lock()
	if n > 0 && q.closed {
		q.mutex.Unlock()
		return
	}
	q.mutex.Unlock()
	last := q.count.Add(1)
	q.group.Add(last)
	q.parker.Unpark()
}
`

func TestEachKindOfMutant(t *testing.T) {
	folder := t.TempDir()
	for _, name := range []string{"queue/queue.go", "queue/queue_test.go", "seam/seam.go"} {
		path := filepath.Join(folder, "runtime", name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(queue, "\n", "\r\n")), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	checkout := mutate.Checkout(folder)
	mutants, err := checkout.Mutants()
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, mutant := range mutants {
		fault, err := mutant.Save(filepath.Join(folder, "out"))
		if err != nil {
			t.Fatal(err)
		}
		patched, err := checkout.Apply(fault)
		if content := patched[filepath.Join(folder, "runtime", "queue", "queue.go")]; string(content) != mutant.Mutated() {
			t.Errorf("the patch of %s gives %s: %v", mutant, content, err)
		}
		changed := []string{string(mutant.Kind)}
		for index, line := range strings.Split(mutant.Mutated(), "\n") {
			if line != strings.Split(queue, "\n")[index] {
				changed = append(changed, strings.TrimSpace(line))
			}
		}
		got = append(got, strings.Join(changed, " | "))
	}
	want := []string{
		"drop-lock | if false { q.mutex.Lock() } | if false { q.mutex.Unlock() } | if false { q.mutex.Unlock() }",
		"drop-call | if false { q.group.Add(last) }",
		"drop-wake-up | if false { q.parker.Unpark() }",
		"swap-steps | q.parker.Unpark() | q.group.Add(last)",
		"drop-condition | if (n > 0 && q.closed) && false {",
		"drop-condition | if (true || (n > 0)) && q.closed {",
		"drop-condition | if n > 0 && (true || (q.closed)) {",
		"move-boundary | if n >= 0 && q.closed {",
		"split-atomic | last := func() int32 { next := q.count.Load() + (1); q.count.Store(next); return next }()",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got:\n%s", strings.Join(got, "\n"))
	}
}

func runtimeMutants(t *testing.T) (mutate.Checkout, []mutate.Mutant) {
	t.Helper()
	checkout, err := mutate.FindCheckout()
	if err != nil {
		t.Fatal(err)
	}
	all, err := checkout.Mutants()
	if err != nil {
		t.Fatal(err)
	}
	return checkout, all
}

func TestASampleTakesTheKindsInTurn(t *testing.T) {
	_, all := runtimeMutants(t)
	sample := mutate.Sample(all, 3*len(mutate.Kinds), 1)
	counts := map[mutate.Kind]int{}
	for _, mutant := range sample {
		counts[mutant.Kind]++
	}
	for _, kind := range mutate.Kinds {
		if counts[kind] != 3 {
			t.Errorf("the sample has %v", counts)
		}
	}
	if !reflect.DeepEqual(sample, mutate.Sample(all, len(sample), 1)) || reflect.DeepEqual(sample, mutate.Sample(all, len(sample), 8)) {
		t.Error("the seed does not decide the sample")
	}
	files, folder := map[string]bool{}, t.TempDir()
	for _, mutant := range mutate.Sample(all, 2*len(all), 1) {
		files[mutant.PatchIn(folder)] = true
	}
	if len(files) != len(all) {
		t.Errorf("%d mutants have %d different patch files", len(all), len(files))
	}
}

type imports map[string]*packages.Package

func (i imports) Import(path string) (*types.Package, error) { return i[path].Types, nil }

func TestEveryMutantCompiles(t *testing.T) {
	if !checktest.Long() {
		t.Skip("set LOCKSTEP_LONG=1")
	}
	checkout, all := runtimeMutants(t)
	positions := token.NewFileSet()
	loaded, err := packages.Load(&packages.Config{Mode: packages.LoadAllSyntax, Dir: string(checkout), Fset: positions}, "./runtime/...")
	if err != nil {
		t.Fatal(err)
	}
	for _, mutant := range all {
		path := filepath.Join(string(checkout), mutant.File)
		of := loaded[slices.IndexFunc(loaded, func(each *packages.Package) bool { return slices.Contains(each.CompiledGoFiles, path) })]
		files := slices.Clone[[]*ast.File](of.Syntax)
		files[slices.Index(of.CompiledGoFiles, path)], err = parser.ParseFile(positions, path, mutant.Mutated(), 0)
		if err == nil {
			_, err = (&types.Config{Importer: imports(of.Imports)}).Check(of.PkgPath, positions, files, nil)
		}
		if err != nil {
			t.Errorf("%s: %v", mutant, err)
		}
	}
}
