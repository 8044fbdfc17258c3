// Package explain puts a failure on one screen.
package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
)

// What fits one screen.
const (
	screenSteps     = 20
	screenWaiters   = 8
	screenDiffLines = 14
	screenColumns   = 160
)

// Options adjusts an explanation.
type Options struct {
	// AllSteps lists every step instead of those that matter.
	AllSteps bool
	// Output shows all that the program printed and logged, among the steps.
	Output bool
	// Sources maps a source file to the one that was compiled in its place.
	Sources map[string]string
}

// Text explains a case: the invariant, the input, the steps that matter, who
// waits for what, and the diff. trace may be nil.
func Text(failed *casefile.Case, trace *search.Trace, options Options) string {
	var text strings.Builder
	fmt.Fprintf(&text, "VIOLATED %s\n  %s\n", Printable(failed.Violation.String()), Printable(Summary(failed)))
	for line := range strings.Lines(failed.Violation.Message) {
		fmt.Fprintf(&text, "  %s\n", Printable(strings.TrimRight(line, "\n")))
	}
	if trace != nil {
		text.WriteString(lateness(trace))
		table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		waiters := suspects(trace, failed.Violation)
		writeSteps(table, trace, shownSteps(trace, waiters, failed.Violation.IsHang(), options), options)
		writeWaiters(table, trace, waiters)
		_ = table.Flush() // a strings.Builder does not fail
	}
	writeDiff(&text, failed.Violation.Diff, options)
	return text.String()
}

// Summary gives a case's suite, input and size in one line.
func Summary(failed *casefile.Case) string {
	summary := failed.Input.String()
	if !casefile.NamesTest(failed.Suite) {
		summary = "suite " + failed.Suite + ", " + summary
	}
	switch {
	case failed.Mode == casefile.Real:
		return summary + ", on real goroutines"
	case len(failed.Schedule) > 0:
		summary += ", " + Count(failed.Schedule.Preemptions(), "preemption")
	}
	switch from, size := failed.ShrunkFrom, failed.Size(); {
	case from == nil || from.Operations == size.Operations && from.Preemptions == size.Preemptions:
	case casefile.NamesTest(failed.Suite): // its draws are not operations
		summary += " (shrunk)"
	case from.Operations == size.Operations:
		summary += fmt.Sprintf(" (shrunk from %d)", from.Preemptions)
	default:
		summary += fmt.Sprintf(" (shrunk from %s, %s)",
			Count(from.Operations, "operation"), Count(from.Preemptions, "preemption"))
	}
	return summary
}

func shownSteps(trace *search.Trace, suspects []search.ThreadID, hung bool, options Options) []search.TraceStep {
	if options.AllSteps {
		return trace.Steps
	}
	var steps, output []search.TraceStep
	for _, step := range trace.Steps {
		if step.Kind != search.Output {
			steps = append(steps, step)
		} else if options.Output {
			output = append(output, step)
		}
	}
	steps = append(stepsThatMatter(steps, suspects, screenSteps, hung), output...)
	// What follows one step is that step, then its output, and then the end of its thread or of the run.
	rank := func(step search.TraceStep) int {
		return slices.Index([]string{search.Output, "exit", "panic", "fail"}, step.Kind)
	}
	if len(output) > 0 {
		slices.SortStableFunc(steps, func(a, b search.TraceStep) int { return cmp.Or(a.Step-b.Step, rank(a)-rank(b)) })
	}
	return steps
}

func writeSteps(table *tabwriter.Writer, trace *search.Trace, steps []search.TraceStep, options Options) {
	sources := newSourceLines(options.Sources)
	for _, step := range steps {
		if step.View != nil {
			continue
		}
		text := clip(Printable(sources.describe(step)))
		if step.Kind == search.Output {
			text = "> " + Printable(strings.ReplaceAll(step.Text, "\t", "    "))
		}
		if step.Preemption {
			text = "preempts; " + text
		}
		fmt.Fprintf(table, "%6d\t%s\t%s\t%s\n",
			step.Step, Printable(trace.Threads[step.Thread].Name), place(step.Frames), text)
	}
}

func writeWaiters(table *tabwriter.Writer, trace *search.Trace, waiters []search.ThreadID) {
	for _, id := range waiters[:min(len(waiters), screenWaiters)] {
		thread := trace.Threads[id]
		status := thread.Waits
		if !thread.Blocked {
			status = "is still running"
		}
		if len(thread.Frames) > 1 {
			status += ", called from " + place(thread.Frames[1:])
		}
		fmt.Fprintf(table, "%6s\t%s\t%s\t%s\n", "end", Printable(thread.Name), place(thread.Frames), Printable(status))
	}
	if more := len(waiters) - screenWaiters; more > 0 {
		fmt.Fprintf(table, "%6s\t\t\tand %s\n", "end", Count(more, "more thread"))
	}
}

func writeDiff(text *strings.Builder, diff string, options Options) {
	if diff == "" {
		return
	}
	text.WriteString("  model (-) against runtime (+):\n")
	lines := strings.Split(strings.TrimRight(strings.ReplaceAll(diff, "\t", "  "), "\n"), "\n")
	for i, line := range lines {
		if i == screenDiffLines && !options.AllSteps {
			fmt.Fprintf(text, "    and %s in the case file\n", Count(len(lines)-i, "more line"))
			break
		}
		fmt.Fprintf(text, "    %s\n", clip(Printable(line)))
	}
}

func place(frames []search.Frame) string {
	if len(frames) == 0 {
		return ""
	}
	return Printable(frames[0].String())
}

func clip(line string) string {
	if runes := []rune(line); len(runes) > screenColumns {
		return string(runes[:screenColumns]) + "..."
	}
	return line
}

// Printable escapes control characters, so that users' text cannot act on a terminal.
func Printable(text string) string {
	var escaped strings.Builder
	for _, character := range text {
		if unicode.IsControl(character) {
			escaped.WriteString(strings.Trim(strconv.QuoteRune(character), "'"))
		} else {
			escaped.WriteRune(character)
		}
	}
	return escaped.String()
}

// Count gives "1 case" or "12,400 cases".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	digits := strconv.Itoa(n)
	for end := len(digits) - 3; end > 0 && digits[end-1] != '-'; end -= 3 {
		digits = digits[:end] + "," + digits[end:]
	}
	if strings.HasSuffix(noun, "ch") {
		noun += "e"
	}
	return digits + " " + noun + "s"
}

// ShellWord quotes text, if need be, so that a POSIX shell reads it as one word.
func ShellWord(text string) string {
	plain := text != "" && !strings.ContainsFunc(text, func(character rune) bool {
		return character > unicode.MaxASCII ||
			!unicode.IsLetter(character) && !unicode.IsDigit(character) && !strings.ContainsRune("_-./:=@+,", character)
	})
	if plain {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
