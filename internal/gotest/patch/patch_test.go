package patch

import (
	"errors"
	"go/format"
	"io/fs"
	"strings"
	"testing"
)

const sample = `package p

import "io"

type box[T any] struct {
	value T
}

func (b *box[T]) Get(ignored int, w io.Writer) T {
	switch {
	case true:
		wait()
	}
	return b.value
}

func other() { wait() }
`

func TestEditsFindTheirPlacesAndAddNoLine(t *testing.T) {
	for _, each := range []struct {
		edit edit
		want string
	}{
		{start("box.Get", "see($0, $2)"), "T { see(b, w);\n"},
		{field("box", "more int"), "\tvalue T\nmore int }"},
		{insertBefore("box.Get", "wait(", "first();"), "\t\tfirst(); wait()\n"},
		{insertAfter("box.Get", "wait(", "last()"), "\t\twait(); last()\n"},
		{replace("", "wait", "rest"), "func other() { rest() }"},
		{start("other", "runtime.GC(); io.Pipe()"), "package p; import \"runtime\"\n"},
	} {
		file, err := parse("p.go", sample)
		if err != nil || !each.edit.mayBeIn(sample) || !file.apply(each.edit) {
			t.Fatalf("%s was not found: %v", each.edit, err)
		}
		edited := file.edited()
		_, err = parse("p.go", edited)
		if err != nil || !strings.Contains(edited, each.want) || strings.Count(edited, "\n") != strings.Count(sample, "\n") {
			t.Errorf("%s: %v\n%s", each.edit, err, edited)
		}
	}
}

func TestEveryMissedAnchorIsNamed(t *testing.T) {
	_, err := Make(Target{Version: "go1.99", OS: "linux"}, nil)
	for _, want := range []string{"go1.99 lacks", "runtime: chansend;", "net: netFD.Read;", "sync: Mutex.Lock;"} {
		if !errors.Is(err, ErrMisfit) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// The go command leaves out a folder whose name begins with an underscore, and so do the linters.
func TestAddedFilesAreFormatted(t *testing.T) {
	err := fs.WalkDir(added, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, _ := added.ReadFile(name)
		if formatted, err := format.Source(text); err != nil || string(formatted) != string(text) {
			t.Errorf("%s needs gofmt: %v", name, err)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
