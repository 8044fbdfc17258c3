package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/term"

	"github.com/lockstep/lockstep/internal/atomicfile"
	"github.com/lockstep/lockstep/internal/search"
)

// defaultOut is where failing cases are saved.
const defaultOut = "lockstep-out"

// checkOut refuses a folder in which no case could be saved.
func checkOut(folder string) error {
	if err := atomicfile.CheckFolder(folder); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	return nil
}

// checkOutputFile refuses to replace anything that is not a plain file, or one of inputs, which a message calls role.
func checkOutputFile(output, role string, inputs ...string) error {
	if err := atomicfile.CheckFolder(filepath.Dir(output)); err != nil {
		return fmt.Errorf("-o: %w", err)
	}
	existing, err := os.Stat(output)
	if err != nil {
		return nil //nolint:nilerr // there is nothing to lose, and writing will name any other trouble
	}
	if !existing.Mode().IsRegular() {
		return fmt.Errorf("-o %s is not a regular file", output)
	}
	for _, input := range inputs {
		if saved, err := os.Stat(input); err == nil && os.SameFile(existing, saved) {
			return fmt.Errorf("-o %s is %s", output, role)
		}
	}
	return nil
}

// freshSeed draws a seed that is short enough to type. Unless the output is for a
// program, it is shown at once, since a crash or a kill would lose it.
func freshSeed(asJSON bool) uint64 {
	seed := rand.Uint64N(1e9)
	if !asJSON {
		fmt.Fprintln(os.Stderr, "seed", seed)
	}
	return seed
}

// withSeed adds the seed to an error that ended a search early.
func withSeed(err error, seed uint64) error {
	if _, reported := errors.AsType[exitStatus](err); err == nil || reported {
		return err
	}
	return fmt.Errorf("%w\nthe seed was %d", err, seed)
}

// A checkedOutput remembers the first write that failed, so that no command has to check each one.
type checkedOutput struct {
	io.Writer
	err error
}

func (o *checkedOutput) Write(text []byte) (int, error) {
	written, err := o.Writer.Write(text)
	o.err = cmp.Or(o.err, err)
	return written, err
}

func printJSON[T any](out io.Writer, value T) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

var verdictColours = map[search.Verdict]string{search.Held: "32", search.Violated: "1;31", search.Inconclusive: "33"}

// paint gives text the colour of a verdict, if standard output takes colour.
func paint(verdict search.Verdict, text string) string {
	if os.Getenv("NO_COLOR") != "" || !isTerminal(os.Stdout) {
		return text
	}
	return "\x1b[" + verdictColours[verdict] + "m" + text + "\x1b[0m"
}

// headline is the word that opens a command's conclusion.
func headline(verdict search.Verdict) string {
	return paint(verdict, strings.ToUpper(string(verdict)))
}

// showProgress replaces the live line on standard error, if that is a terminal.
// An empty text clears it.
func showProgress(text string) {
	if isTerminal(os.Stderr) {
		fmt.Fprint(os.Stderr, "\r\x1b[K"+text)
	}
}

// showNotice says something on standard error, whether or not that is a terminal.
func showNotice(text string) {
	showProgress("")
	fmt.Fprintln(os.Stderr, "lockstep:", printableLines(text))
}
