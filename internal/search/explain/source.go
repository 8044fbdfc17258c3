package explain

import (
	"cmp"
	"os"
	"strings"

	"github.com/lockstep/lockstep/internal/search"
)

// sourceLines quotes the program where it can be read, since an atomic has no
// name but its line of source says what it is.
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
	if step.Object != 0 && strings.Contains(step.Text, " atomic ") {
		return step.Text + s.quote(step.Frames)
	}
	return step.Text
}

func (s *sourceLines) quote(frames []search.Frame) string {
	if len(frames) == 0 {
		return ""
	}
	file, line := frames[0].File, frames[0].Line
	lines, known := s.files[file]
	if !known {
		// An installed binary has no source, and then there is no quotation.
		if text, err := os.ReadFile(cmp.Or(s.replaced[file], file)); err == nil {
			lines = strings.Split(string(text), "\n")
		}
		s.files[file] = lines
	}
	if line < 1 || line > len(lines) {
		return ""
	}
	code, _, _ := strings.Cut(lines[line-1], " //")
	return ":  " + strings.TrimSuffix(strings.Join(strings.Fields(code), " "), " {")
}
