package execute

import (
	"fmt"
	"io"
	"strings"

	"github.com/lockstep/lockstep/internal/search"
)

// output is the state of a trace's lines of output.
type output struct {
	// echo is a Target's Echo.
	echo io.Writer
	// unfinished is the start of a line.
	unfinished string
}

func (t *tracer) printed(r *run, text string) {
	if text == "" {
		return
	}
	if t.echo != nil {
		fmt.Fprint(t.echo, text)
	}
	lines := strings.Split(t.unfinished+text, "\n")
	t.unfinished = lines[len(lines)-1]
	for _, line := range lines[:len(lines)-1] {
		t.add(r, search.TraceStep{Kind: search.Output, Text: line})
	}
}

func (t *tracer) endLine(r *run) {
	if t.unfinished != "" {
		t.printed(r, "\n")
	}
}

func (t *tracer) logged(r *run, text string) {
	if t != nil {
		t.endLine(r)
		t.printed(r, strings.TrimSuffix(text, "\n")+"\n")
	}
}
