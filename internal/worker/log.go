package worker

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/lockstep/lockstep/internal/frames"
	"github.com/lockstep/lockstep/internal/search/explain"
)

// How much of a standard error is kept.
const (
	reportBytes = 16 << 10
	lastLines   = 12
)

const raceReport = "WARNING: DATA RACE"

var (
	// crashLine is where Go names the cause of a crash, and reportLine where its report begins.
	crashLine  = regexp.MustCompile(`(?m)^(fatal error: |panic: |` + raceReport + `).{0,80}`)
	reportLine = regexp.MustCompile(`^(fatal error: |panic: |runtime(/cgo)?: |SIG[A-Z]+: |` + raceReport +
		`)|ThreadSanitizer`)
	// sanitizerLine begins a report from ASan, LSan, MSan, TSan or UBSan.
	sanitizerLine = regexp.MustCompile(`(ERROR|WARNING|SUMMARY): \w+Sanitizer: |:\d+(:\d+)?: runtime error: `)
)

// A Log keeps, of a standard error of any length, the start of the first report of a crash, and the last lines.
type Log struct {
	mutex     sync.Mutex
	report    []byte
	sanitizer bool
	last      []string
}

// read consumes everything, so that a talkative child never blocks. It keeps only the start of a long line.
func (l *Log) read(stderr io.Reader) {
	reader := bufio.NewReader(stderr)
	for continued := false; ; {
		line, more, err := reader.ReadLine()
		if err != nil {
			return
		}
		l.add(line, continued)
		continued = more
	}
}

func (l *Log) add(line []byte, continued bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	switch {
	case !l.sanitizer && sanitizerLine.Match(line):
		l.sanitizer, l.report = true, []byte{}
	case continued:
		return
	case l.report == nil && reportLine.Match(line):
		l.report = []byte{}
	}
	if l.report != nil && len(l.report) < reportBytes {
		l.report = append(append(l.report, line...), '\n')
	}
	l.last = append(l.last[max(0, len(l.last)+1-lastLines):], string(line))
}

func (l *Log) reset() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.report, l.sanitizer, l.last = nil, false, nil
}

// Sanitizer reports whether a sanitizer spoke. Two of them let the program go on, so its exit status is not enough.
func (l *Log) Sanitizer() bool { return l.sanitizer }

// String returns the report if there is one, and otherwise the last lines. Like the
// methods below, it may be used once the process has ended.
func (l *Log) String() string { return cmp.Or(string(l.report), strings.Join(l.last, "\n")) }

// Excerpt returns as much of String as fits a screen, each line after prefix and safe for a terminal.
func (l *Log) Excerpt(prefix string) string {
	const width = 200
	var text strings.Builder
	lines := strings.FieldsFunc(strings.ReplaceAll(l.String(), "\t", "  "), func(r rune) bool { return r == '\n' })
	for _, line := range lines[:min(len(lines), lastLines)] {
		fmt.Fprintf(&text, "%s%s\n", prefix, explain.Printable(fmt.Sprintf("%.*s", width, line)))
	}
	return text.String()
}

// Race gives the two accesses of the race detector's first report, by the user's frames. It is empty if there was none.
func (l *Log) Race() string {
	const shownFrames = 3
	_, report, _ := strings.Cut(string(l.report), raceReport+"\n")
	var text strings.Builder
	accesses := strings.SplitN(report, "\n\n", 3)
	for _, access := range accesses[:min(2, len(accesses)-1)] {
		heading, _, _ := strings.Cut(access, " at 0x")
		fmt.Fprintf(&text, "  %s:\n", strings.ToLower(heading))
		shown := 0
		for function, place := range frames.InDump(access) {
			if shown < shownFrames {
				fmt.Fprintf(&text, "    %s  %s\n", explain.Printable(place), explain.Printable(function))
			}
			shown++
		}
	}
	return text.String()
}
