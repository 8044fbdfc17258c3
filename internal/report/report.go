// Package report draws one traced run as a self-contained HTML page: the
// failure, the task graph or the history of calls, a timeline for each thread, and the
// heap or the core masks at the selected step. The page loads nothing, so it works offline.
//
// Every string that a case supplies reaches the page as text: through
// html/template, or through JSON and then textContent.
package report

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"strings"

	"github.com/lockstep/lockstep/internal/picture"
	"github.com/lockstep/lockstep/internal/search"
)

// A Run is what a page shows.
type Run struct {
	Suite   string
	Summary string // the suite, the input and its size, in one line
	Input   string // the input in full
	Command string // replays the run

	Verdict   search.Verdict
	Violation search.Violation // if the verdict is Violated
	Remark    string           // such as why the run is inconclusive

	Drawing picture.Drawing
	Trace   search.Trace
	// Excerpt, if not nil, gives the source around a place.
	Excerpt func(search.Frame) []string
}

//go:embed page
var files embed.FS

// scripts share one scope, in this order.
var scripts = []string{"common.js", "timeline.js", "steps.js", "layout.js", "graph.js", "state.js", "main.js"}

// Render returns the page. The same run always gives the same bytes.
func Render(run *Run) ([]byte, error) {
	data, err := newData(run)
	if err != nil {
		return nil, fmt.Errorf("cannot draw the run: %w", err)
	}
	page, err := template.ParseFS(files, "page/page.html")
	if err != nil {
		return nil, err
	}
	style, err := concatenate("style.css")
	if err != nil {
		return nil, err
	}
	script, err := concatenate(scripts...)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = page.Execute(&out, struct {
		*Run
		Data    *pageData
		Diff    []diffLine
		History *historyChart
		Policy  string
		Style   template.CSS
		Script  template.JS
	}{
		Run: run, Data: data, Diff: diffLines(run.Violation.Diff), History: chartOf(run.Trace.History),
		Policy: fmt.Sprintf("default-src 'none'; style-src %s; script-src %s", digest(style), digest(script)),
		Style:  template.CSS(style), Script: template.JS(script), //nolint:gosec // our own embedded files
	})
	return out.Bytes(), err
}

// concatenate joins embedded files. It drops the carriage returns of a Windows
// checkout, as a browser does before it checks the digest.
func concatenate(names ...string) (string, error) {
	var joined []byte
	for _, name := range names {
		content, err := files.ReadFile("page/" + name)
		if err != nil {
			return "", err
		}
		joined = append(joined, content...)
	}
	return strings.ReplaceAll(string(joined), "\r", ""), nil
}

// digest is how a content security policy names the one inline text it allows.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

type diffLine struct{ Side, Text string }

func diffLines(diff string) []diffLine {
	var lines []diffLine
	for text := range strings.Lines(diff) {
		line := diffLine{Text: text}
		switch text[0] {
		case '-':
			line.Side = "model"
		case '+':
			line.Side = "runtime"
		}
		lines = append(lines, line)
	}
	return lines
}
