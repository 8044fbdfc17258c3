package explain

import (
	"strings"

	"github.com/lockstep/lockstep/internal/explorer"
)

// QuoteSources adds to the text of each step on an atomic its line of source.
func QuoteSources(trace *explorer.Trace, options Options) {
	sources := newSourceLines(options.Sources)
	for i := range trace.Steps {
		if step := &trace.Steps[i]; step.Object != 0 && strings.Contains(step.Text, " atomic ") {
			step.Text += sources.quote(step.Frames)
		}
	}
}
