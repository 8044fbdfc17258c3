package campaign

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/search"
)

// Summary is summary.json: both the result of a campaign and the state it
// resumes from. Shards is the record; summarize derives the rest from it.
type Summary struct {
	// Version is that of the whole campaign folder.
	Version int            `json:"version"`
	Verdict search.Verdict `json:"verdict"`
	// Merged marks the output of a merge, which cannot be resumed.
	Merged bool `json:"merged"`
	// Seed and Commit are those of the first shard.
	Seed          uint64       `json:"seed"`
	Commit        string       `json:"commit"`
	Cases         int64        `json:"cases"`
	Schedules     int64        `json:"schedules"`
	Suites        []SuiteTotal `json:"suites"`
	Groups        []Group      `json:"groups"`
	MissingShards []int        `json:"missing_shards"`
	// Doubts are the reasons why the campaign cannot be said to hold.
	Doubts []string      `json:"doubts"`
	Shards []ShardRecord `json:"shards"`
}

// ShardRecord is all that one shard has done, over all its runs.
type ShardRecord struct {
	Shard
	Seed uint64 `json:"seed"`
	// NextCase is the first case number that has not been handed out.
	NextCase uint64 `json:"next_case"`
	// Build, Commit, Fault, Race and Finished describe the latest run.
	Build    string  `json:"build"`
	Commit   string  `json:"commit"`
	Fault    string  `json:"fault,omitempty"`
	Race     bool    `json:"race"`
	Finished bool    `json:"finished"`
	Runs     int     `json:"runs"`
	Seconds  float64 `json:"seconds"`
	// Replayed counts the old cases that the latest run began with.
	Replayed int `json:"replayed"`
	// Unreplayed says what the latest run had to leave out, and why: old cases, or workers that did not start.
	Unreplayed []string `json:"unreplayed,omitempty"`
	// LostWorkers counts children that died or fell silent for no cause that came back.
	LostWorkers int            `json:"lost_workers"`
	Suites      []SuiteTotal   `json:"suites"`
	Failures    []Failure      `json:"failures"`
	Memory      []MemorySample `json:"memory"`
}

// SuiteTotal is what one suite has covered.
type SuiteTotal struct {
	Name string `json:"name"`
	Origin
	// Inconclusive says why the latest run had no verdict for a user's test, and Excused that this is allowed.
	Inconclusive string `json:"inconclusive,omitempty"`
	Excused      bool   `json:"excused,omitempty"`
	// Uses names the suites of the components that this one also runs.
	Uses      []string `json:"uses,omitempty"`
	Cases     int64    `json:"cases"`
	Schedules int64    `json:"schedules"`
	// RealRuns is how many of the cases ran on real goroutines.
	RealRuns    int64    `json:"real_runs"`
	GoalsMissed []string `json:"goals_missed"`
	// Seconds is the part of the campaign's time that went to this suite's search.
	Seconds float64 `json:"seconds"`
}

// keepMissed leaves as missed only the goals that are among these.
func (t *SuiteTotal) keepMissed(goals []string) {
	t.GoalsMissed = slices.DeleteFunc(t.GoalsMissed, func(goal string) bool { return !slices.Contains(goals, goal) })
}

// Status says what a saved failure means for the verdict.
type Status string

// An Unsettled case gave no verdict. A Fixed one has held since, in a replay that was able to clear it.
const (
	Open      Status = "open"
	Unsettled Status = "unsettled"
	Fixed     Status = "fixed"
)

// Failure stands for all the cases of one suite that broke one invariant for one cause.
type Failure struct {
	Suite string `json:"suite"`
	Origin
	Invariant string `json:"invariant"`
	Cause     string `json:"cause"`
	Message   string `json:"message"`
	Status    Status `json:"status"`
	Count     int64  `json:"count"`
	// File is the smallest such case, relative to the campaign folder.
	File       string `json:"file"`
	Operations int    `json:"operations"`
	Shrunk     bool   `json:"shrunk"`
	// Build identifies the binary that it last failed with, and Fault the fault in that.
	Build string `json:"build"`
	Fault string `json:"fault,omitempty"`
	// Confirmed marks a failure that a limit of the machine could have caused, but was shown not to have.
	Confirmed bool `json:"confirmed,omitempty"`
}

// bug holds just what tells the failure from others of its suite.
func (f Failure) bug() search.Violation {
	return search.Violation{Invariant: f.Invariant, Cause: f.Cause}
}

var unsafeInName = regexp.MustCompile(`[^a-z0-9]+`)

// caseFile names a failure's case after its identity, so every shard and every run agrees on it.
func (f Failure) caseFile() string {
	identity := sha256.Sum256([]byte(f.Suite + "\x00" + f.Invariant + "\x00" + f.Cause))
	name := unsafeInName.ReplaceAllString(strings.ToLower(f.Suite+"-"+f.Invariant), "-")
	return fmt.Sprintf("%s/%.60s-%x.json", casesFolder, strings.TrimPrefix(name, "-"), identity[:4])
}

// compareExamples puts the better example of a failure first.
func compareExamples(a, b Failure) int {
	rank := func(f Failure) int {
		rank := 2 * slices.Index([]Status{Open, Unsettled, Fixed}, f.Status)
		if !f.Shrunk {
			rank++
		}
		return rank
	}
	return cmp.Or(rank(a)-rank(b), a.Operations-b.Operations, strings.Compare(a.File, b.File))
}

// summarize totals shards, which must be in order. Only a merge can miss some.
func summarize(shards []ShardRecord, merged bool, doubts []string) Summary {
	summary := Summary{
		Version: folderVersion, Verdict: search.Held, Merged: merged,
		Seed: shards[0].Seed, Commit: shards[0].Commit,
		Suites: totalSuites(shards), MissingShards: []int{},
		Doubts: append([]string{}, doubts...), Shards: shards,
	}
	failures := totalFailures(shards)
	summary.Groups = group(failures, summary.Suites)
	for _, suite := range summary.Suites {
		summary.Cases += suite.Cases
		summary.Schedules += suite.Schedules
		if suite.Cases == 0 {
			summary.doubtf("suite %s ran no case", suite.Name)
		}
		if suite.Inconclusive != "" && !suite.Excused {
			summary.doubtf("%s is inconclusive: %s", suite.Name, firstLine(suite.Inconclusive))
		}
	}
	for _, failure := range failures {
		if failure.Status == Unsettled {
			summary.doubtf("%s gave no verdict: %s", failure.File, firstLine(failure.Message))
		}
	}
	if len(summary.Suites) == 0 {
		summary.doubtf("no test ran")
	}
	summary.checkShards()
	if len(summary.Groups) > 0 {
		summary.Verdict = search.Violated
	} else if len(summary.Doubts) > 0 {
		summary.Verdict = search.Inconclusive
	}
	return summary
}

func (s *Summary) doubtf(format string, args ...any) {
	s.Doubts = append(s.Doubts, fmt.Sprintf(format, args...))
}

// seconds is how long the shards have run, in all.
func (s Summary) seconds() (total float64) {
	for _, shard := range s.Shards {
		total += shard.Seconds
	}
	return total
}

// shardCounts lists, in order, each N for which there is a shard I/N. One campaign has one.
func (s Summary) shardCounts() []int {
	var counts []int
	for _, shard := range s.Shards {
		counts = append(counts, shard.Count)
	}
	slices.Sort(counts)
	return slices.Compact(counts)
}

func (s *Summary) checkShards() {
	present := map[Shard]bool{}
	for _, shard := range s.Shards {
		present[shard.Shard] = true
		s.Doubts = append(s.Doubts, shard.Unreplayed...)
		if !shard.Finished {
			s.doubtf("shard %s has not run to the end of its budget", shard.Shard)
		}
		if shard.Commit != s.Commit {
			s.doubtf("shard %s ran commit %s, not %s", shard.Shard, shard.Commit, s.Commit)
		}
	}
	if !s.Merged {
		return
	}
	counts := s.shardCounts()
	if len(counts) > 1 {
		s.doubtf("the shards are not parts of one campaign: their shard counts are %v", counts)
	}
	for _, count := range counts {
		missing := []int{}
		for index := range count {
			if !present[Shard{index, count}] {
				missing = append(missing, index)
			}
		}
		if len(missing) > 0 {
			const named = 20
			s.MissingShards = missing
			s.doubtf("missing %d of %d shards: %v", len(missing), count, missing[:min(len(missing), named)])
		}
	}
}

// totalSuites adds up the counts. A goal is missed only if every shard missed it.
func totalSuites(shards []ShardRecord) []SuiteTotal {
	totals := []SuiteTotal{}
	for _, shard := range shards {
		for _, suite := range shard.Suites {
			index := slices.IndexFunc(totals, func(total SuiteTotal) bool { return total.Name == suite.Name })
			if index < 0 {
				suite.GoalsMissed = append([]string{}, suite.GoalsMissed...)
				totals = append(totals, suite)
				continue
			}
			total := &totals[index]
			total.Cases += suite.Cases
			total.Schedules += suite.Schedules
			total.RealRuns += suite.RealRuns
			total.Seconds += suite.Seconds
			total.keepMissed(suite.GoalsMissed)
			if suite.Inconclusive != "" && (total.Inconclusive == "" || total.Excused) {
				total.Inconclusive, total.Excused = suite.Inconclusive, suite.Excused
			}
		}
	}
	return totals
}

// totalFailures gives each failure once, by its best example, best first.
func totalFailures(shards []ShardRecord) []Failure {
	byFile := map[string]Failure{}
	for _, shard := range shards {
		for _, failure := range shard.Failures {
			best, seen := byFile[failure.File]
			count := best.Count + failure.Count
			if !seen || compareExamples(failure, best) < 0 {
				best = failure
			}
			best.Count = count
			byFile[failure.File] = best
		}
	}
	return slices.SortedFunc(maps.Values(byFile), compareExamples)
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}
