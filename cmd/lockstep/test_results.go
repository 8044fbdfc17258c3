package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/gotest"
	"github.com/lockstep/lockstep/internal/gotest/testjob"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/exhaustive"
	"github.com/lockstep/lockstep/internal/search/explain"
)

// results prints what becomes of each test, as text or as events, and then sums that up.
type results struct {
	out io.Writer
	// excuses says that an inconclusive test fails nothing.
	excuses bool
	// flags and of are set once the flags are known. Until then notices wait.
	flags   gotest.Flags
	of      *gotest.Search
	notices []string

	reports []gotest.Report
	// coverage is by package, and cutShort says why the search ended early, if it did.
	coverage map[string]string
	cutShort string
}

func (r *results) begin(flags gotest.Flags, of *gotest.Search) {
	r.flags, r.of = flags, of
	if !flags.JSON {
		r.showNotices()
	}
}

// notice keeps what it says for the events under -json, whose readers take standard error for a failure.
func (r *results) notice(text string) {
	r.notices = append(r.notices, text)
	if r.of != nil && !r.flags.JSON {
		r.showNotices()
	}
}

func (r *results) showNotices() {
	for _, text := range r.notices {
		showNotice(text)
	}
	r.notices = nil
}

func (r *results) add(report gotest.Report) {
	if report.Unmatched {
		return
	}
	showProgress("")
	if r.flags.JSON {
		r.emitTest(report)
	} else {
		fmt.Fprint(r.out, r.describe(report, paint))
	}
	r.reports = append(r.reports, report)
}

func unpainted(_ search.Verdict, text string) string { return text }

// describe gives a test's line, and what follows it.
func (r *results) describe(report gotest.Report, paint func(search.Verdict, string) string) string {
	var text strings.Builder
	word := fmt.Sprintf("%-12s", verdictOf(report.Outcome))
	fmt.Fprintf(&text, "%s %s%s\n", paint(report.Verdict, word), report.String(), r.detail(report))
	if report.Verdict == search.Held && report.Note != "" {
		fmt.Fprintf(&text, "  note: %s; --leaks makes that a violation\n", explain.Printable(report.Note))
	}
	if report.Failed == nil {
		for _, line := range report.Printed {
			fmt.Fprintf(&text, "  > %s\n", explain.Printable(strings.ReplaceAll(line, "\t", "    ")))
		}
		return text.String()
	}
	printExplanation(&text, report.Explain(explain.Options{Output: r.flags.Verbose}), paint)
	if report.File != "" {
		fmt.Fprintf(&text, "replay: %s test --replay %s\n\n", invocation(), explain.ShellWord(report.File))
	}
	return text.String()
}

func (r *results) detail(report gotest.Report) string {
	kept := explain.Printable(report.Kept)
	switch verdict := verdictOf(report.Outcome); {
	case kept != "" && verdict == search.Violated:
		return ": " + kept + " fails"
	case kept != "":
		return ": " + kept + ": " + printableLines(report.Reason)
	case verdict == search.Inconclusive:
		return ": " + r.reason(report)
	case verdict == search.Violated && report.Inputs > 0:
		return fmt.Sprintf(": found on schedule %d, with input %d", report.Schedules, report.Inputs)
	case verdict == search.Violated:
		return fmt.Sprint(": found on schedule ", report.Schedules)
	case verdict == skipped && slices.Contains(report.Goals, testjob.Unseeded):
		return ": " + testjob.Unseeded + ", so it needs -fuzz"
	case verdict == skipped:
		return ""
	}
	return ": " + r.covered(report)
}

// reason does not repeat, in text, what an earlier line has said.
func (r *results) reason(report gotest.Report) string {
	for _, earlier := range r.reports {
		if earlier.Reason == report.Reason && earlier.Package == report.Package && !r.flags.JSON {
			return "as for " + earlier.Test
		}
	}
	return printableLines(report.Reason)
}

// covered says what a test has held under.
func (r *results) covered(report gotest.Report) string {
	text := explain.Count(report.Schedules, "schedule") + " sampled"
	switch {
	case report.Exhausted && r.of.Preemptions >= 0:
		text = "exhausted, " + exhaustive.Describe(report.Schedules, r.of.Preemptions)
	case report.Exhausted:
		text = "exhausted, " + explain.Count(report.Schedules, "schedule") + " with one of every class"
	case report.Sequential:
		text = "it has only one schedule"
	}
	if report.Exhausted && slices.Contains(report.Goals, testjob.Random) {
		text += ", for one choice of random numbers and time of day"
	}
	if report.Inputs > 0 {
		text += ", of " + explain.Count(report.Inputs, "input")
	}
	if report.Beside > 0 {
		text += "; " + explain.Count(report.Beside, "schedule") + " of the parallel tests side by side"
	}
	if report.KeptHeld > 0 {
		text += "; " + explain.Count(report.KeptHeld, "kept case") + " held"
	}
	return text
}

func (r *results) printList(path string, tests []string) {
	for _, test := range tests {
		if r.flags.JSON {
			r.emit(event{Action: "output", Package: path, Output: test + "\n"})
		} else {
			fmt.Fprintln(r.out, test)
		}
	}
}

// fails reports whether a verdict is to fail the command.
func (r *results) fails(verdict search.Verdict) bool {
	return verdict == search.Violated || verdict == search.Inconclusive && !r.excuses
}

// conclude returns the command's exit status.
func (r *results) conclude() error {
	verdict, line := r.sum(r.reports, paint)
	if r.flags.JSON {
		r.emitPackages()
	} else {
		for _, path := range slices.Sorted(maps.Keys(r.coverage)) {
			fmt.Fprintf(r.out, "%s: %s\n", path, r.coverage[path])
		}
		fmt.Fprint(r.out, r.causes(), r.assumptions(), line)
	}
	if r.fails(verdict) || r.cutShort != "" {
		return exitFor(verdict)
	}
	return nil
}

// sum gives the last line for some tests.
func (r *results) sum(reports []gotest.Report, paint func(search.Verdict, string) string) (search.Verdict, string) {
	total := tally{cutShort: r.cutShort}
	for _, report := range reports {
		total.add(verdictOf(report.Outcome), report.Schedules)
	}
	if r.of.Budget == 0 { // nothing was searched for, so these are replays
		return total.verdict(), total.line("case", paint) + "\n"
	}
	how := "sampled"
	if r.of.Exhaustive {
		how = "run"
	}
	return total.verdict(), fmt.Sprintf("%s; %s %s, seed %d\n",
		total.line("test", paint), explain.Count(total.schedules, "schedule"), how, r.of.Seed)
}

// particulars are what tells apart two reasons that have one cause: a subtest's name, a place, an address, a count.
var particulars = regexp.MustCompile(`^Test\S*/\S+ |,? (at|in) \S+\.go:\d+.*|: .*| after [\d,]+ .*`)

// causes groups the inconclusive tests, if there are several.
func (r *results) causes() string {
	tests, count := map[string][]string{}, 0
	for _, report := range r.reports {
		if report.Verdict == search.Inconclusive {
			first, _, _ := strings.Cut(report.Reason, "\n")
			cause := particulars.ReplaceAllString(first, "")
			tests[cause], count = append(tests[cause], report.Test), count+1
		}
	}
	if count < 2 {
		return ""
	}
	var text strings.Builder
	text.WriteString("Causes of inconclusive tests:\n")
	commonest := func(a, b string) int { return cmp.Or(len(tests[b])-len(tests[a]), cmp.Compare(a, b)) }
	for _, cause := range slices.SortedFunc(maps.Keys(tests), commonest) {
		const named = 3
		names := slices.Sorted(slices.Values(tests[cause]))
		if len(names) > named {
			names = append(names[:named], "...")
		}
		fmt.Fprintf(&text, "%6d  %s (%s)\n", len(tests[cause]), explain.Printable(cause), strings.Join(names, ", "))
	}
	return text.String()
}

func (r *results) assumptions() string {
	if !slices.ContainsFunc(r.reports, func(report gotest.Report) bool { return report.Exhausted }) {
		return ""
	}
	spun := slices.ContainsFunc(r.reports, func(report gotest.Report) bool { return report.Spun })
	assumed := append(exhaustive.Assumptions(r.of.Preemptions, spun),
		"one order of maps and of timers that are due together, and each test alone")
	return "assumes " + strings.Join(assumed, "\nassumes ") + "\n"
}

func printableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = explain.Printable(line)
	}
	return strings.Join(lines, "\n  ")
}
