package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/atomicfile"
	"github.com/lockstep/lockstep/internal/gotest"
	"github.com/lockstep/lockstep/internal/junit"
	"github.com/lockstep/lockstep/internal/search"
)

// An event is one of go test -json's; see "go doc cmd/test2json". The last three fields are lockstep's own.
type event struct {
	Time    time.Time
	Action  string
	Package string
	Test    string   `json:",omitempty"`
	Elapsed *float64 `json:",omitempty"`
	Output  string   `json:",omitempty"`

	Verdict   search.Verdict `json:",omitempty"`
	Schedules *int           `json:",omitempty"`
	Case      string         `json:",omitempty"`
}

func (r *results) emit(next event) {
	next.Time = time.Now()
	_ = json.NewEncoder(r.out).Encode(next) // out remembers a write that fails
}

func (r *results) emitText(path, test, text string) {
	for line := range strings.Lines(text) {
		r.emit(event{Action: "output", Package: path, Test: test, Output: line})
	}
}

func (r *results) byPackage() map[string][]gotest.Report {
	reports := map[string][]gotest.Report{}
	for _, report := range r.reports {
		reports[report.Package] = append(reports[report.Package], report)
	}
	return reports
}

func (r *results) action(verdict search.Verdict) string {
	switch {
	case r.fails(verdict):
		return "fail"
	case verdict == search.Held:
		return "pass"
	}
	return "skip"
}

// emitTest gives all of a test's events at its end, since its turns are spread over the whole search.
func (r *results) emitTest(report gotest.Report) {
	path, test := report.Package, report.Test
	if !slices.ContainsFunc(r.reports, func(earlier gotest.Report) bool { return earlier.Package == path }) {
		r.emit(event{Action: "start", Package: path})
	}
	action, seconds := r.action(verdictOf(report.Outcome)), report.Spent.Round(time.Millisecond).Seconds()
	r.emit(event{Action: "run", Package: path, Test: test})
	r.emitText(path, test, fmt.Sprintf("=== RUN   %s\n%s--- %s: %s (%.2fs)\n",
		test, r.describe(report, unpainted), strings.ToUpper(action), test, seconds))
	r.emit(event{
		Action: action, Package: path, Test: test, Elapsed: &seconds,
		Verdict: verdictOf(report.Outcome), Schedules: &report.Schedules, Case: report.File,
	})
}

func (r *results) emitPackages() {
	byPackage := r.byPackage()
	for _, path := range slices.Sorted(maps.Keys(byPackage)) {
		verdict, text := r.sum(byPackage[path], unpainted)
		action, word, seconds := "pass", "ok  ", spentOn(byPackage[path])
		if r.fails(verdict) || r.cutShort != "" {
			action, word = "fail", "FAIL"
		}
		for _, notice := range r.notices {
			text = "lockstep: " + printableLines(notice) + "\n" + text
		}
		r.notices = nil
		if coverage := r.coverage[path]; coverage != "" {
			text += coverage + "\n"
		}
		r.emitText(path, "", fmt.Sprintf("%s%s\t%s\t%.3fs\n", text, word, path, seconds))
		r.emit(event{Action: action, Package: path, Elapsed: &seconds})
	}
}

func spentOn(reports []gotest.Report) float64 {
	var spent time.Duration
	for _, report := range reports {
		spent += report.Spent
	}
	return spent.Round(time.Millisecond).Seconds()
}

// writeJUnit gives each package a suite. An inconclusive test is an error, or skipped if that is allowed.
func (r *results) writeJUnit(file string) error {
	var suites []junit.Suite
	// Each test's text has to stand alone.
	alone, byPackage := results{flags: r.flags, of: r.of}, r.byPackage()
	for _, path := range slices.Sorted(maps.Keys(byPackage)) {
		var cases []junit.Case
		for _, report := range byPackage[path] {
			text := alone.describe(report, unpainted)
			test := junit.Case{Name: report.Test, Class: path, Time: junit.Seconds(report.Spent.Seconds())}
			problem := &junit.Problem{Message: strings.SplitN(report.Reason, "\n", 2)[0], Text: text}
			switch verdict := verdictOf(report.Outcome); {
			case report.Failed != nil:
				problem.Message, test.Failure = report.Failed.Violation.String(), problem
			case r.fails(verdict):
				test.Error = problem
			case verdict == search.Held:
				test.Output = text
			default:
				test.Skipped = problem
			}
			cases = append(cases, test)
		}
		seed := []junit.Property{{Name: "seed", Value: fmt.Sprint(r.of.Seed)}}
		suites = append(suites, junit.NewSuite(path, junit.Seconds(spentOn(byPackage[path])), seed, cases))
	}
	if r.cutShort != "" {
		whole := junit.Case{Name: "search is complete", Class: "lockstep.test"}
		whole.Error = &junit.Problem{Message: r.cutShort}
		suites = append(suites, junit.NewSuite(whole.Class, 0, nil, []junit.Case{whole}))
	}
	content, err := junit.Encode("lockstep.test", suites...)
	if err != nil {
		return err
	}
	return atomicfile.Write(file, content)
}
