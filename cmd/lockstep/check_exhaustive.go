package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/exhaustive"
	"github.com/lockstep/lockstep/internal/search/explain"
)

// exhaustiveBudget is the default for a search that ends by itself when it can.
const exhaustiveBudget = time.Minute

type exhaustiveFlags struct {
	on          bool
	preemptions int
}

func (f *exhaustiveFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.BoolVar(&f.on, "exhaustive", false,
		"run every schedule of each suite's small inputs; the default budget is then 1m")
	flags.IntVar(&f.preemptions, "preemptions",
		0, "with --exhaustive, run every schedule that has at most `N` preemptions (default: no "+
			"bound, but 2 for signals)")
}

func (f *exhaustiveFlags) resolveBound(command *cobra.Command) error {
	switch {
	case !command.Flags().Changed("preemptions"):
		f.preemptions = exhaustive.Unbounded
	case !f.on:
		return errors.New("--preemptions goes with --exhaustive")
	case f.preemptions < 0:
		return fmt.Errorf("--preemptions must be at least 0, not %d", f.preemptions)
	}
	return nil
}

func (f *exhaustiveFlags) resolve(command *cobra.Command, options *check.Options) error {
	given := command.Flags().Changed
	if err := f.resolveBound(command); err != nil || !f.on {
		return err
	}
	for _, name := range []string{"clusters", "schedulers", "graph"} {
		if given(name) {
			return fmt.Errorf("--exhaustive runs each suite's own small inputs, so it does not take --%s", name)
		}
	}
	if !given("budget") {
		options.Budget = exhaustiveBudget
	}
	return nil
}

func printExhaustive(out io.Writer, report check.Report, failures string) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	exhausted, inputs := 0, 0
	for _, suite := range report.Suites {
		exhausted, inputs = exhausted+suite.Cases, inputs+suite.Exhaustive.Inputs
		fmt.Fprintf(table, "%s\t%s\t%s of %s exhausted\t%s\t%s\n",
			suite.Name, paint(suite.Verdict, string(suite.Verdict)),
			digits(suite.Cases), explain.Count(suite.Exhaustive.Inputs, "input"), coveredText(suite),
			explain.Count(suite.Schedules, "execution"))
	}
	_ = table.Flush() // the exit status carries the verdict even if nobody reads this
	fmt.Fprint(out, cmp.Or(failures, "\n"))
	var assumptions []string
	for _, suite := range report.Suites {
		switch {
		case report.Verdict == search.Violated:
		case suite.Reason != "":
			fmt.Fprintf(out, "%s is inconclusive: %s\n", suite.Name, explain.Printable(suite.Reason))
		default:
			fmt.Fprintf(out, "%s exhausted %s\n", suite.Name, suite.Exhaustive.Scope)
		}
		assumptions = append(assumptions, suite.Exhaustive.Assumptions...)
	}
	for index, assumption := range assumptions {
		if report.Verdict != search.Violated && slices.Index(assumptions, assumption) == index {
			fmt.Fprintf(out, "assumes %s\n", assumption)
		}
	}
	if report.Verdict == search.Inconclusive {
		fmt.Fprintln(out, "Raise --budget, or narrow the search with --preemptions, such as --preemptions 1")
	}
	fmt.Fprintf(out, "\n%s: %s of %s exhausted in %.1f s\n",
		headline(report.Verdict), digits(exhausted), explain.Count(inputs, "input"), report.Seconds)
}

// digits groups a number's digits as explain.Count does.
func digits(n int) string { return strings.Fields(explain.Count(n, ""))[0] }

func coveredText(suite check.SuiteReport) string {
	preemptions := exhaustive.Unbounded
	if bound := suite.Exhaustive.Preemptions; bound != nil {
		preemptions = *bound
	}
	text := exhaustive.Describe(suite.Exhaustive.Covered, preemptions)
	if suite.Verdict == search.Held {
		return "all " + text
	}
	return text
}
