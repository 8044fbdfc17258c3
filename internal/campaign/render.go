package campaign

import (
	"fmt"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/explain"
)

// Coverage says in one line how much the campaign ran, and from what.
func (s Summary) Coverage() string {
	shards := fmt.Sprint("shard ", s.Shards[0].Shard)
	switch counts := s.shardCounts(); {
	case len(counts) > 1:
		shards = fmt.Sprintf("shards of %d campaigns", len(counts))
	case s.Merged:
		shards = fmt.Sprintf("%d of %d shards", counts[0]-len(s.MissingShards), counts[0])
	}
	return fmt.Sprintf("%s and %s sampled in %v; %s, seed %d, commit %s",
		count(s.Cases, "case"), count(s.Schedules, "schedule"), time.Duration(s.seconds())*time.Second,
		shards, s.Seed, explain.Printable(s.Commit))
}

// excuse says why a test is inconclusive, if no doubt does.
func (t SuiteTotal) excuse() string {
	if t.Excused {
		return "inconclusive: " + firstLine(t.Inconclusive)
	}
	return ""
}

func count(n int64, noun string) string { return explain.Count(int(n), noun) }

func (f Failure) title() string {
	size := "shrunk to"
	if !f.Shrunk {
		size = "not fully shrunk,"
	}
	if f.isUsersTest() {
		return explain.Printable(fmt.Sprintf("%s: %s (%s)", f.Invariant, f.Cause, f.Suite))
	}
	return explain.Printable(fmt.Sprintf("%s: %s (suite %s, %s; %s %s)",
		f.Invariant, f.Cause, f.Suite, count(f.Count, "failing case"), size, explain.Count(f.Operations, "operation")))
}

func (f Failure) headline() string {
	if f.isUsersTest() { // the message may begin with a test's log
		return search.Violation{Invariant: f.Invariant, Cause: f.Cause, Message: f.Message}.Headline()
	}
	return firstLine(f.Message)
}

// replayCommand is for the reports in the campaign folder, which may have been moved since.
func (f Failure) replayCommand() string {
	if f.Fault != "" {
		return "lockstep replay " + f.File + " --fault " + explain.ShellWord(f.Fault)
	}
	return "lockstep replay " + f.File
}

// Text lists the suites, the groups and the doubts for a terminal. The cases are in folder.
func (s Summary) Text(folder string, replayCommand func(path, fault string) string) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, suite := range s.Suites {
		if suite.isUsersTest() {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", explain.Printable(suite.Name), count(suite.Cases, "round"),
				count(suite.Schedules, "schedule"), explain.Printable(suite.excuse()))
			continue
		}
		goals := "all goals reached"
		if len(suite.GoalsMissed) > 0 {
			goals = "missed: " + strings.Join(suite.GoalsMissed, "; ")
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", explain.Printable(suite.Name), count(suite.Cases, "case"),
			count(suite.Schedules, "schedule"), count(suite.RealRuns, "real-goroutine run"), explain.Printable(goals))
	}
	_ = table.Flush() // A strings.Builder does not fail.
	for number, group := range s.Groups {
		first := group.Failures[0]
		fmt.Fprintf(&text, "\ngroup %d of %d: %s\n  %s\n  replay: %s\n", number+1, len(s.Groups), first.title(),
			explain.Printable(first.headline()),
			explain.Printable(replayCommand(filepath.Join(folder, first.File), first.Fault)))
		for _, other := range group.Failures[1:] {
			fmt.Fprintf(&text, "  also %s: %s\n", other.title(), explain.Printable(filepath.Join(folder, other.File)))
		}
	}
	for _, failure := range totalFailures(s.Shards) {
		if failure.Status == Fixed && failure.Invariant == unknownInvariant {
			fmt.Fprintf(&text, "no longer in doubt: %s\n", explain.Printable(filepath.Join(folder, failure.File)))
		} else if failure.Status == Fixed {
			fmt.Fprintf(&text, "no longer fails: %s\n", failure.title())
		}
	}
	for _, doubt := range s.Doubts {
		fmt.Fprintf(&text, "note: %s\n", explain.Printable(doubt))
	}
	return text.String()
}

// escapeMarkdown keeps a suite's or a runtime's text from being read as markup.
var escapeMarkdown = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "$", `\$`,
	"<", "&lt;", ">", "&gt;", "&", "&amp;", "\n", " ", "\r", " ",
).Replace

var indentAsCode = strings.NewReplacer("\r", "", "\n", "\n    ").Replace

func (s Summary) markdown() []byte {
	var text strings.Builder
	fmt.Fprintf(&text, "# lockstep stress: %s\n\n%s\n", s.Verdict, escapeMarkdown(s.Coverage()))
	for _, doubt := range s.Doubts {
		fmt.Fprintf(&text, "\nNote: %s\n", escapeMarkdown(doubt))
	}
	if len(s.Suites) > 0 && s.Suites[0].isUsersTest() {
		text.WriteString("\n| Test | Rounds | Schedules | Note |\n|---|--:|--:|---|\n")
	} else {
		text.WriteString("\n| Suite | Cases | Schedules | On real goroutines | Goals missed |\n|---|--:|--:|--:|---|\n")
	}
	for _, suite := range s.Suites {
		if suite.isUsersTest() {
			fmt.Fprintf(&text, "| %s | %d | %d | %s |\n",
				escapeMarkdown(suite.Name), suite.Cases, suite.Schedules, escapeMarkdown(suite.excuse()))
			continue
		}
		missed := "none"
		if len(suite.GoalsMissed) > 0 {
			missed = strings.Join(suite.GoalsMissed, "; ")
		}
		fmt.Fprintf(&text, "| %s | %d | %d | %d | %s |\n",
			escapeMarkdown(suite.Name), suite.Cases, suite.Schedules, suite.RealRuns, escapeMarkdown(missed))
	}
	for number, group := range s.Groups {
		fmt.Fprintf(&text, "\n## Group %d: %s\n", number+1, escapeMarkdown(group.Suite))
		for _, failure := range group.Failures {
			block := indentAsCode(failure.replayCommand() + "\n\n" + failure.Message)
			fmt.Fprintf(&text, "\nViolated %s\n\n    %s\n", escapeMarkdown(failure.title()), block)
		}
	}
	text.WriteString("\n## Shards\n\n| Shard | Seed | Commit | Fault | Race | Runs | Seconds | Finished |\n")
	text.WriteString("|---|--:|---|---|---|--:|--:|---|\n")
	for _, shard := range s.Shards {
		fmt.Fprintf(&text, "| %s | %d | %s | %s | %t | %d | %.0f | %t |\n",
			shard.Shard, shard.Seed, escapeMarkdown(shard.Commit), escapeMarkdown(shard.Fault),
			shard.Race, shard.Runs, shard.Seconds, shard.Finished)
	}
	return []byte(text.String())
}
