package subject

import (
	"bufio"
	"io"
	"regexp"
	"strings"
	"unicode"
)

// How much of standard error a violation shows, to fit one screen.
const (
	excerptLines = 12
	excerptWidth = 200
)

// sanitizerReport matches the first line of a report from ASan, LSan, MSan, TSan or UBSan.
// The last two let the program go on, so its exit status is not enough.
var sanitizerReport = regexp.MustCompile(`(ERROR|WARNING|SUMMARY): \w+Sanitizer: |:\d+(:\d+)?: runtime error: `)

// excerpt is the start of a sanitizer's report if there is one, and otherwise the last lines.
type excerpt struct {
	lines     []string
	sanitizer bool
}

// read consumes everything, so that a talkative subject never blocks.
func (e *excerpt) read(stderr io.Reader) {
	reader := bufio.NewReader(stderr)
	for continued := false; ; {
		line, more, err := reader.ReadLine()
		if err != nil {
			return
		}
		if !e.sanitizer && sanitizerReport.Match(line) {
			e.sanitizer, e.lines, continued = true, nil, false
		}
		if !continued {
			e.add(string(line))
		}
		continued = more
	}
}

func (e *excerpt) add(line string) {
	if len(e.lines) == excerptLines {
		if e.sanitizer {
			return
		}
		e.lines = e.lines[1:]
	}
	e.lines = append(e.lines, printable(line))
}

// String returns the excerpt under a heading, or nothing if the subject was silent.
func (e *excerpt) String() string {
	if len(e.lines) == 0 {
		return ""
	}
	return "the subject's standard error:\n  " + strings.Join(e.lines, "\n  ")
}

// printable cuts a line short, and keeps it from steering the terminal that shows it.
func printable(line string) string {
	if len(line) > excerptWidth {
		line = line[:excerptWidth] + "..."
	}
	return strings.Map(func(r rune) rune {
		if r == '\t' || unicode.IsPrint(r) {
			return r
		}
		return unicode.ReplacementChar
	}, line)
}
