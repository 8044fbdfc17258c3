package explain

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/search"
)

// sourceLines quotes the program where it can be read, since an atomic's line of source
// says what is done with it.
type sourceLines struct {
	replaced map[string]string
	files    map[string][]string
}

func newSourceLines(replaced map[string]string) *sourceLines {
	return &sourceLines{replaced: replaced, files: map[string][]string{}}
}

// QuoteSources adds to the text of each step on an atomic its line of source.
func QuoteSources(trace *search.Trace, options Options) {
	sources := newSourceLines(options.Sources)
	for i, step := range trace.Steps {
		trace.Steps[i].Text = sources.describe(step)
	}
}

func (s *sourceLines) describe(step search.TraceStep) string {
	atomics := []opcode.Kind{opcode.Load, opcode.Store, opcode.Update, opcode.CompareAndSwap}
	isNamed := step.Noun != "" && slices.ContainsFunc(atomics, func(kind opcode.Kind) bool {
		return kind.String() == step.Kind
	})
	if step.Object != 0 && (isNamed || strings.Contains(step.Text, " atomic ")) {
		return step.Text + s.quote(step.Frames)
	}
	return step.Text
}

// Excerpts returns a function that gives the lines around a place, each after its number.
func Excerpts(options Options) func(search.Frame) []string {
	const around = 5
	sources := newSourceLines(options.Sources)
	return func(place search.Frame) (excerpt []string) {
		lines := sources.of(place.File)
		for number := max(1, place.Line-around); number <= min(len(lines), place.Line+around); number++ {
			excerpt = append(excerpt, fmt.Sprint(number, " ", clip(strings.TrimRight(lines[number-1], "\r"))))
		}
		return excerpt
	}
}

func (s *sourceLines) of(file string) []string {
	lines, known := s.files[file]
	if !known {
		// An installed binary has no source, and then there is no quotation.
		if text, err := os.ReadFile(cmp.Or(s.replaced[file], file)); err == nil {
			lines = strings.Split(string(text), "\n")
		}
		s.files[file] = lines
	}
	return lines
}

func (s *sourceLines) quote(frames []search.Frame) string {
	if len(frames) == 0 {
		return ""
	}
	lines, line := s.of(frames[0].File), frames[0].Line
	if line < 1 || line > len(lines) {
		return ""
	}
	code, _, _ := strings.Cut(lines[line-1], " //")
	return ":  " + strings.TrimSuffix(strings.Join(strings.Fields(code), " "), " {")
}
