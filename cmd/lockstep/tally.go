package main

import (
	"strings"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/explain"
)

const skipped search.Verdict = "skipped"

func verdictOf(outcome driver.Outcome) search.Verdict {
	if outcome.Verdict == search.Held && outcome.Skipped {
		return skipped
	}
	return outcome.Verdict
}

// A tally sums up the verdicts of a user's tests.
type tally struct {
	counts    map[search.Verdict]int
	schedules int
	// cutShort says why the search ended early, if it did.
	cutShort string
}

func (t *tally) add(verdict search.Verdict, schedules int) {
	if t.counts == nil {
		t.counts = map[search.Verdict]int{}
	}
	t.counts[verdict]++
	t.schedules += schedules
}

func (t *tally) verdict() search.Verdict {
	switch {
	case t.counts[search.Violated] > 0:
		return search.Violated
	case t.counts[search.Inconclusive] > 0 || t.cutShort != "":
		return search.Inconclusive
	}
	return search.Held
}

// line gives the verdict, and how many of noun have each.
func (t *tally) line(noun string, paint func(search.Verdict, string) string) string {
	var parts []string
	if t.cutShort != "" {
		parts = append(parts, t.cutShort)
	}
	for _, word := range []search.Verdict{search.Held, search.Violated, search.Inconclusive, skipped} {
		if t.counts[word] > 0 {
			parts = append(parts, explain.Count(t.counts[word], noun)+" "+string(word))
		}
	}
	opening := paint(t.verdict(), strings.ToUpper(string(t.verdict())))
	if t.verdict() == search.Held && t.counts[search.Held] == 0 {
		opening = paint(search.Inconclusive, "NO TEST RAN")
	}
	return opening + ": " + strings.Join(parts, ", ")
}
